package planfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag   = "!!null"
	stringTag = "!!str"
	mergeTag  = "!!merge"
)

// parseYAML visits the root of each document that is not empty.
func parseYAML(text []byte, visit func(*yaml.Node)) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("not valid YAML: %s", yamlProblem(err))
		case document.Content[0].ShortTag() != nullTag:
			visit(document.Content[0])
		}
	}
}

func yamlProblem(err error) string {
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		return several.Errors[0]
	}
	return strings.TrimPrefix(err.Error(), "yaml: ")
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// member is a value and the line that introduces it.
type member struct {
	value *yaml.Node
	line  int
}

// membersOf lists a mapping's members, those that it merges in included.
func membersOf(mapping *yaml.Node) (map[string]member, error) {
	keyLines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		keyLines[key.Value] = key.Line
		if key.Kind == yaml.ScalarNode && key.Tag != mergeTag {
			key.Tag = stringTag // or the library would drop a key spelt null
		}
	}
	var values map[string]yaml.Node
	if err := mapping.Decode(&values); err != nil {
		return nil, errors.New(yamlProblem(err))
	}
	members := make(map[string]member, len(values))
	for name, value := range values {
		line, own := keyLines[name]
		if !own {
			line = value.Line
		}
		members[name] = member{&value, line}
	}
	return members, nil
}
