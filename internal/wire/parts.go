package wire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Parts is a list in an outline. It keeps its first items for DecodePart, and only counts the rest.
type Parts struct {
	// Most is how many to keep. Set it before decoding.
	Most int
	// Kept is nil if the list was left out or null.
	Kept  []Raw
	Count int
}

// UnmarshalJSONFrom reads a list or null.
func (p *Parts) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	p.Kept, p.Count = nil, 0
	start, err := dec.ReadToken()
	if err != nil || start.Kind() == 'n' {
		return err
	}
	if start.Kind() != '[' {
		return expectation("a list")
	}
	for p.Kept = []Raw{}; dec.PeekKind() != ']'; p.Count++ {
		part, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if p.Count < p.Most {
			p.Kept = append(p.Kept, part.Clone())
		}
	}
	_, err = dec.ReadToken()
	return err
}

// Items is a list that is decoded in the same pass as its document. Its failures name nothing, so a caller that meets
// one reads the document again with Parts.
type Items[T any] struct {
	// Most and MostBytes bound the list and each item. Set them before decoding.
	Most      int
	MostBytes int64
	// All is nil if the list was left out.
	All []T
}

// UnmarshalJSONFrom reads a list.
func (l *Items[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '[' {
		return expectation("a list")
	}
	// Counting braces spares most lists any growing.
	l.All = make([]T, 0, min(bytes.Count(dec.UnreadBuffer(), []byte("{")), l.Most))
	for dec.PeekKind() != ']' {
		if len(l.All) == l.Most {
			return expectation("a shorter list")
		}
		var item T
		l.All = append(l.All, item)
		start := dec.InputOffset()
		if err := json.UnmarshalDecode(dec, &l.All[len(l.All)-1]); err != nil {
			return err
		}
		if dec.InputOffset()-start > l.MostBytes {
			return expectation("a smaller item")
		}
	}
	_, err := dec.ReadToken()
	return err
}
