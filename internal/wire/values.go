package wire

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/xhit/go-str2duration/v2"
)

// Duration is a length of time written as text: 250ms, 1m30s, 7d.
type Duration time.Duration

// ParseDuration reads a Duration from its text.
func ParseDuration(text string) (Duration, error) {
	d, err := str2duration.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return 0, expectation(`a duration with its unit, such as "250ms", "1m30s" or "7d"`)
	}
	return Duration(d), nil
}

// String counts in days, not weeks: people write 30d, and should read it back.
func (d Duration) String() string {
	const day = Duration(24 * time.Hour)
	if d < day {
		return str2duration.String(time.Duration(d))
	}
	days := strconv.FormatInt(int64(d/day), 10) + "d"
	if d%day == 0 {
		return days
	}
	return days + (d % day).String()
}

// MarshalText writes the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalJSONFrom refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	*d, err = ParseDuration(token.String())
	return err
}

// Count is a whole number. It may be written as 1e6 or 10.0, as some encoders do.
type Count int64

// UnmarshalJSONFrom reads any spelling of a whole number.
func (c *Count) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	number, err := strconv.ParseFloat(token.String(), 64)
	if token.Kind() != '0' || err != nil || number != math.Trunc(number) {
		return expectation("a whole number")
	}
	// Clamped, so that a huge number meets its field's own range check.
	*c = Count(max(-1<<53, min(number, 1<<53)))
	return nil
}

// Text is a string, a number or a boolean, taken as its text: 42 is "42".
type Text string

// UnmarshalJSONFrom reads any scalar; null is the empty text.
func (t *Text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case 'n':
		*t = ""
	case '"', 't', 'f':
		*t = Text(token.String())
	case '0':
		*t = Text(numberText(token.String()))
	default:
		return expectation("a string, a number or a boolean")
	}
	return nil
}

// numberText gives 1.0 and 1e0 the text of 1, and leaves integers whole however long they are.
func numberText(literal string) string {
	if !strings.ContainsAny(literal, ".eE") {
		return literal
	}
	number, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		return literal
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// Identifier is a string or an integer, taken as its text.
type Identifier string

// UnmarshalJSONFrom reads a string or an integer; null is the empty text.
func (i *Identifier) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	kind := dec.PeekKind()
	err := (*Text)(i).UnmarshalJSONFrom(dec)
	if kind == 0 || kind == 'n' || kind == '"' || (kind == '0' && !strings.ContainsAny(string(*i), ".eE")) {
		return err
	}
	return expectation("a string or an integer")
}

// Optional is a value that may be left out. Null and the empty string count as left out.
type Optional[T any] struct {
	Value T
	Set   bool
}

// Some returns an Optional that is set.
func Some[T any](value T) Optional[T] { return Optional[T]{Value: value, Set: true} }

// Or returns the value, or fallback if it was left out.
func (o Optional[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// MarshalJSONTo writes the value, or null.
func (o Optional[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if !o.Set {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, o.Value)
}

// UnmarshalJSONFrom reads the value unless it is null or the empty string.
func (o *Optional[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*o = Optional[T]{}
	if kind := dec.PeekKind(); kind != '"' && kind != 'n' {
		o.Set = true
		return json.UnmarshalDecode(dec, &o.Value)
	}
	raw, err := dec.ReadValue()
	if err != nil || string(raw) == `""` || raw.Kind() == 'n' {
		return err
	}
	o.Set = true
	return json.Unmarshal(raw, &o.Value)
}
