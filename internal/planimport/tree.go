package planimport

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a YAML or JSON value, with aliases and merge keys resolved. A missing or null one is nil, on which every method works.
type node struct {
	at    place
	text  string
	items []*node
	// keys are those of fields, in the file's order.
	keys   []string
	fields map[string]*node
	// repeated says that the mapping had this value's key before.
	repeated bool
}

func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil {
			return nil
		}
		n = n.fields[key]
	}
	return n
}

func (n *node) set(key string, value *node) {
	if n.fields == nil {
		n.fields = map[string]*node{}
	}
	if _, known := n.fields[key]; !known {
		n.keys = append(n.keys, key)
	}
	n.fields[key] = value
}

func (n *node) String() string {
	if n == nil {
		return ""
	}
	return n.text
}

// list takes a single value for a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.text != "" || n.fields != nil:
		return []*node{n}
	}
	return n.items
}

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

func (n *node) texts() (texts []string) {
	for _, item := range n.list() {
		texts = append(texts, item.text)
	}
	return texts
}

// switched reads a boolean, in the spellings of YAML 1.1.
func (d *draft) switched(parent *node, key string, fallback bool) bool {
	value := parent.get(key)
	if value == nil {
		return fallback
	}
	switch strings.ToLower(d.filled(value.at, key, value.text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	d.note(value.at, "%s is %q, which is neither true nor false. It is taken as %t", key, short(value.text), fallback)
	return fallback
}

// rank reads a whole number that puts routes in order. It may be negative, and is 0 by default.
func (d *draft) rank(route *node, key string) int {
	setting := route.get(key)
	if setting == nil {
		return 0
	}
	rank, err := strconv.Atoi(d.filled(setting.at, key, setting.text))
	if err != nil {
		d.note(setting.at, "%s is %q, and is taken as 0", key, short(setting.text))
		return 0
	}
	return rank
}

// numbers reads the numbers of one limit, which is sound only if all of them are.
type numbers struct {
	*draft
	of      *node
	unsound bool
}

func (n *numbers) get(key string, fallback float64) float64 {
	return readNumber(n, key, fallback, n.number)
}

func (n *numbers) count(key string, fallback int64) int64 {
	return readNumber(n, key, fallback, n.whole)
}

func readNumber[T any](n *numbers, key string, fallback T, read func(at place, name, text string) (T, bool)) T {
	setting := n.of.get(key)
	if setting == nil {
		return fallback
	}
	if setting.repeated {
		n.note(setting.at, "%s is given more than once, and this last one is taken", key)
	}
	value, ok := read(setting.at, key, setting.text)
	n.unsound = n.unsound || !ok
	return value
}

// documents parses YAML or JSON files. In place of a Kubernetes ConfigMap, it gives the YAML files in it.
func (d *draft) documents(files ...source) (roots []*node) {
	for _, file := range files {
		for _, root := range d.parseYAML(file) {
			if root.get("kind").String() != "ConfigMap" {
				roots = append(roots, root)
				continue
			}
			for _, name := range root.get("data").names() {
				if inner := root.get("data", name); inner != nil && (strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")) {
					roots = append(roots, d.parseYAML(source{file.name, inner.text, inner.at.line})...)
				}
			}
		}
	}
	return roots
}

func (d *draft) parseYAML(file source) (roots []*node) {
	if !d.spend(stepsToScan * len(file.text)) {
		return nil
	}
	builder := treeBuilder{d, file, d.maskPlaceholders(file)}
	for decoder := yaml.NewDecoder(strings.NewReader(jsonAsYAML(builder.masked.text))); d.spend(stepsToKeep); {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				d.failToParse(file, "YAML or JSON", strings.TrimPrefix(err.Error(), "yaml: "))
			}
			break
		}
		if root := builder.build(document.Content[0], 0); root != nil {
			roots = append(roots, root)
		}
	}
	return roots
}

type treeBuilder struct {
	*draft
	file   source
	masked masked
}

// build pays for an alias each time that it is used, and by the length of its text, so readers can walk the tree freely.
func (b treeBuilder) build(from *yaml.Node, depth int) *node {
	if depth > maxDepth {
		b.fail(b.file.at(from.Line), "values are nested more than %d deep, or an alias contains itself", maxDepth)
	}
	if !b.spend(stepsToKeep+stepsToScan*len(from.Value)) || from.ShortTag() == "!!null" {
		return nil
	}
	n := &node{at: b.file.at(from.Line)}
	switch from.Kind {
	case yaml.AliasNode:
		return b.build(from.Alias, depth+1)
	case yaml.SequenceNode:
		for _, item := range from.Content {
			if built := b.build(item, depth+1); built != nil {
				n.items = append(n.items, built)
			}
		}
	case yaml.MappingNode:
		b.addFields(n, from.Content, depth+1)
	default:
		n.text = b.unmask(b.masked, from.Value)
	}
	return n
}

func (b treeBuilder) addFields(n *node, pairs []*yaml.Node, depth int) {
	var merged []*node
	for pair := range slices.Chunk(pairs, 2) {
		key, value := b.build(pair[0], depth).String(), b.build(pair[1], depth)
		if pair[0].Tag == "!!merge" {
			merged = append(merged, value.list()...)
		} else if value != nil {
			value.repeated = n.fields[key] != nil
			n.set(key, value)
		}
	}
	for _, other := range merged {
		for _, key := range other.keys {
			if n.fields[key] == nil {
				n.set(key, other.fields[key])
			}
		}
	}
}
