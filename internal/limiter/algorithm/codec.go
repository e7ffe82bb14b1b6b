package algorithm

import (
	"encoding/binary"
	"math"
)

// Codec appends fields to Data or, when Reading, takes them from it. One description of each counter
// serves both ways, so the two cannot drift apart. Numbers are varints, and lists start with their length.
type Codec struct {
	Data    []byte
	Reading bool
	// Broken says that Data ended, or made no sense, in the middle of a field.
	Broken bool
}

// Numbers codes each of the fields in turn.
func (c *Codec) Numbers(fields ...*int64) {
	for _, n := range fields {
		if !c.Reading {
			c.Data = binary.AppendVarint(c.Data, *n)
			continue
		}
		value, size := binary.Varint(c.Data)
		*n, c.Data, c.Broken = value, c.Data[max(size, 0):], c.Broken || size <= 0
	}
}

func (c *Codec) floats(fields ...*float64) {
	for _, f := range fields {
		bits := int64(math.Float64bits(*f))
		if c.Numbers(&bits); c.Reading {
			*f = math.Float64frombits(uint64(bits))
		}
	}
}

// Flag codes true as 1.
func (c *Codec) Flag(b *bool) {
	var n int64
	if *b {
		n = 1
	}
	if c.Numbers(&n); c.Reading {
		*b = n == 1
	}
}

// Raw codes bytes whose length both sides know.
func (c *Codec) Raw(b []byte) {
	if !c.Reading {
		c.Data = append(c.Data, b...)
		return
	}
	size := copy(b, c.Data)
	c.Data, c.Broken = c.Data[size:], c.Broken || size < len(b)
}

// Bytes codes bytes of any length.
func (c *Codec) Bytes(b *[]byte) {
	codeLength(c, b)
	c.Raw(*b)
}

// CodeList codes a list, calling item for each of its elements.
func CodeList[T any](c *Codec, list *[]T, item func(*T)) {
	codeLength(c, list)
	for i := range *list {
		item(&(*list)[i])
	}
}

func codeLength[T any](c *Codec, list *[]T) {
	length := int64(len(*list))
	if c.Numbers(&length); !c.Reading {
		return
	}
	if length < 0 || length > int64(len(c.Data)) {
		length, c.Broken = 0, true
	}
	*list = make([]T, length)
}
