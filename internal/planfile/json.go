package planfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// parseJSON visits each top-level value. The YAML parser will not do for this: it refuses the
// surrogate pairs that many JSON encoders write.
func parseJSON(text []byte, visit func(*yaml.Node)) error {
	p := jsonParser{decoder: jsontext.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	for {
		root, err := p.value()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("not valid JSON: line %d: %w", p.lineAt(syntax.ByteOffset), syntax.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(root)
	}
}

type jsonParser struct {
	decoder *jsontext.Decoder
	text    []byte
	// line is the line at offset.
	line   int
	offset int64
}

func (p *jsonParser) lineAt(offset int64) int {
	if offset > p.offset {
		p.line += bytes.Count(p.text[p.offset:offset], []byte("\n"))
		p.offset = offset
	}
	return p.line
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.lineAt(p.decoder.InputOffset())}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
		return node, p.content(node, '}')
	case '[':
		node.Kind = yaml.SequenceNode
		return node, p.content(node, ']')
	case '"':
		node.Tag, node.Style = stringTag, yaml.DoubleQuotedStyle
	}
	node.Value = token.String()
	return node, nil
}

func (p *jsonParser) content(parent *yaml.Node, end jsontext.Kind) error {
	for p.decoder.PeekKind() != end {
		node, err := p.value()
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, node)
	}
	_, err := p.decoder.ReadToken()
	return err
}
