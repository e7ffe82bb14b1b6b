// Package wire holds the JSON conventions that every Headgate body follows.
package wire

import (
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headgate-quota/headgate/internal/fault"
)

// Raw is a JSON value whose decoding is put off.
type Raw = jsontext.Value

// A misspelt field must never switch a limit off, so unknown, repeated and wrongly cased names fail.
var strict = json.RejectUnknownMembers(true)

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Decode reads one JSON document. A failure is a fault that names the field.
func Decode(data []byte, into any) error { return decode(data, into, strict) }

// DecodeOutline is Decode for a document whose Raw parts are decoded one by one, so that a repeated
// name or a broken character inside one of them fails that part alone.
func DecodeOutline(data []byte, into any) error {
	return decode(data, into, json.JoinOptions(strict, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

// DecodePart reads one Raw part of an outline.
func DecodePart(part Raw, into any) error { return unmarshal(part, into, strict) }

func decode(data []byte, into any, options json.Options) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return explain(err)
	}
	return unmarshal(text, into, options)
}

func unmarshal(text []byte, into any, options json.Options) error {
	if err := json.Unmarshal(text, into, options); err != nil {
		return explain(err)
	}
	return nil
}

// Encode writes v with map keys in order, so that equal values give equal bytes.
func Encode(v any) ([]byte, error) { return json.Marshal(v, encoding) }

// EncodeTo is Encode into a writer.
func EncodeTo(w io.Writer, v any) error { return json.MarshalWrite(w, v, encoding) }

// AppendText appends text as a JSON string, as Encode would write it.
func AppendText(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // the error only says that it replaced invalid UTF-8
	return to
}

func explain(err error) *fault.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(syntax)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainValue(semantic)
	}
	return fault.At("", "the body is not valid JSON: %v", err)
}

func explainSyntax(err *jsontext.SyntacticError) *fault.Error {
	pointer := string(err.JSONPointer)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.At(pointer, "%s is given twice", fieldName(err.JSONPointer))
	case errors.Is(err, io.ErrUnexpectedEOF) && err.ByteOffset == 0:
		return fault.At("", "the body is empty: send a JSON object")
	}
	return fault.At(pointer, "the body is not valid JSON: %v at byte %d", err.Err, err.ByteOffset)
}

func explainValue(err *json.SemanticError) *fault.Error {
	pointer, field := string(err.JSONPointer), fieldName(err.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return fault.At(pointer, "unknown field %q", field)
	}
	if want, ok := errors.AsType[expectation](err); ok {
		return fault.At(pointer, "%s must be %s", field, string(want))
	}
	return fault.At(pointer, "%s must be %s", field, describe(err.GoType))
}

// expectation is how this package's types say what they would have accepted.
type expectation string

func (e expectation) Error() string { return "must be " + string(e) }

// fieldName spells /rules/2/limit as rules[2].limit.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + Excerpt(token))
		}
	}
	if name.Len() == 0 {
		return "the body"
	}
	return strings.TrimPrefix(name.String(), ".")
}

func describe(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	if t == reflect.TypeFor[time.Time]() {
		return `an RFC 3339 time, such as "2027-06-01T00:00:00Z"`
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// Excerpt shortens a caller's text for quoting in an error.
func Excerpt(text string) string {
	const longest = 80
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
