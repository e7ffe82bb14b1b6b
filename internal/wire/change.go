package wire

import "github.com/go-json-experiment/json/jsontext"

// Change is a field of a PATCH, where leaving it out keeps the value and null clears it.
type Change[T any] struct {
	To    Optional[T]
	Given bool
}

// UnmarshalJSONFrom notes that the field was there.
func (c *Change[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	c.Given = true
	return c.To.UnmarshalJSONFrom(dec)
}

// Onto returns the value after the change: the zero value for null.
func (c Change[T]) Onto(present T) T {
	if c.Given {
		return c.To.Value
	}
	return present
}
