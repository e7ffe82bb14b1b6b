package wire

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headgate-quota/headgate/internal/fault"
)

// Bounds says how long the lists in a document may be. The three bytes of "{}," can decode to hundreds,
// so a limit on the body's size is not enough.
type Bounds struct {
	// Limit is on the items of this list, or the members of this object.
	Limit *Limit
	// Each is for every item or member.
	Each *Bounds
	// Fields is for members by name.
	Fields map[string]*Bounds
}

// Limit holds for the sum of all the lists that share it.
type Limit struct {
	Most int
	// Text states the limit.
	Text string
	// Kind is fault.Invalid if it is left out.
	Kind fault.Kind
}

// A number is taken as its text, which for 1e300 has 301 digits.
var addedDigits = &Limit{Most: 1 << 20, Text: "written out in full, numbers may add at most 1 MiB to a body"}

// Check reads through a document without building anything, and stops at the first item too many. It
// leaves bad JSON for Decode to explain, which will get no further than Check did.
func (b *Bounds) Check(data []byte) error {
	if text, err := asUTF8(data); err == nil {
		c := counter{jsontext.NewDecoder(bytes.NewBuffer(text), lenient), map[*Limit]int{}}
		if failure, ok := errors.AsType[*fault.Error](c.value(b)); ok {
			return failure
		}
	}
	return nil
}

type counter struct {
	*jsontext.Decoder
	used map[*Limit]int
}

var unbounded = &Bounds{}

func (c *counter) value(bounds *Bounds) error {
	if kind := c.PeekKind(); kind == '[' || kind == '{' {
		return c.content(cmp.Or(bounds, unbounded), kind == '{')
	}
	raw, err := c.ReadValue()
	if err != nil || raw.Kind() != '0' || !bytes.ContainsAny(raw, "eE") {
		return err
	}
	return c.use(addedDigits, max(len(numberText(string(raw)))-len(raw), 0))
}

func (c *counter) content(bounds *Bounds, named bool) error {
	_, err := c.ReadToken()
	for err == nil && c.PeekKind() != ']' && c.PeekKind() != '}' {
		err = c.item(bounds, named)
	}
	if err == nil {
		_, err = c.ReadToken()
	}
	return err
}

func (c *counter) item(parent *Bounds, named bool) error {
	bounds := parent.Each
	if named {
		name, err := c.ReadToken()
		if err != nil {
			return err
		}
		if parent.Fields != nil {
			bounds = parent.Fields[name.String()]
		}
	}
	if err := c.value(bounds); err != nil || parent.Limit == nil {
		return err
	}
	return c.use(parent.Limit, 1)
}

// use blames the list or object around the value that was read last.
func (c *counter) use(limit *Limit, amount int) error {
	if c.used[limit] += amount; c.used[limit] <= limit.Most {
		return nil
	}
	pointer := c.StackPointer().Parent()
	failure := fault.At(string(pointer), "%s is too long: %s", fieldName(pointer), limit.Text)
	failure.Kind = cmp.Or(limit.Kind, fault.Invalid)
	return failure
}
