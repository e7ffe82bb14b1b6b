package wire

import "github.com/go-json-experiment/json/jsontext"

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
