package planfile

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/headgate-quota/headgate/internal/wire"
)

// Format is a way to write plans, and the extension of its files.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// longestInlineList keeps long lists at one value a line, where a difference shows what changed.
const longestInlineList = 6

// Encode writes one plan. Equal plans give equal text.
func (f Format) Encode(p Plan) ([]byte, error) {
	if f == JSON {
		return encodeJSON(p)
	}
	return EncodeYAML(p)
}

// EncodeAll writes any number of plans: as YAML documents, or as a JSON list.
func (f Format) EncodeAll(plans []Plan) ([]byte, error) {
	if f == JSON {
		return encodeJSON(plans)
	}
	documents := make([][]byte, len(plans))
	for i, p := range plans {
		var err error
		if documents[i], err = EncodeYAML(p); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

func encodeJSON(value any) ([]byte, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// EncodeYAML writes an object, a part of one or a list. It goes by way of JSON, so that fields have the API's names,
// order and spelling.
func EncodeYAML(value any) ([]byte, error) {
	body, err := wire.Encode(value)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	if err := parseJSON(body, func(parsed *yaml.Node) { root = parsed }); err != nil {
		return nil, err
	}
	restyle(root)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return text.Bytes(), err
}

// restyle makes a tree from JSON look as a person would write it.
func restyle(node *yaml.Node) {
	for _, child := range node.Content {
		restyle(child)
	}
	switch {
	case node.Tag == stringTag && needsNoQuotes(node.Value):
		node.Style = 0
	case node.Kind == yaml.SequenceNode && len(node.Content) <= longestInlineList &&
		(len(node.Content) == 0 || node.Content[0].Kind == yaml.ScalarNode):
		node.Style = yaml.FlowStyle
	}
}

// needsNoQuotes asks the library, which also quotes words such as no that older parsers misread.
func needsNoQuotes(value string) bool {
	if isJSONNumber(value) {
		return false // the library takes one that is too large, such as 1e400, for text
	}
	text, err := yaml.Marshal(value)
	return err == nil && string(text) == value+"\n" && value != "<<"
}
