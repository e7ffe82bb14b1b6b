package planfile

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxPlanSize = 4 << 20
	// maxDepth is as deep as 4 KiB of meta can go.
	maxDepth = 2100
)

// anyJSON is the type of meta and of all that is in it.
var anyJSON = reflect.TypeFor[wire.Raw]()

var errTooLarge = errors.New("the plan is larger than 4 MiB as JSON")

// groupedOrDecimal fits a number that is a thousand times as large in some countries as in others.
var groupedOrDecimal = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

// translator turns a tree into values for the JSON encoder. The Go type of each field decides how
// its scalar is read, not YAML's guess, so the user 007 does not become 7. A value of the wrong
// shape is passed on, for the API's decoder to explain.
type translator struct {
	// size is a low estimate of the JSON so far. It stops aliases from multiplying without end.
	size int
	// depth stops an alias that is inside its own anchor.
	depth int
}

func (t *translator) value(node *yaml.Node, want reflect.Type, at jsontext.Pointer) (any, error) {
	node = resolve(node)
	if t.size += 1 + len(node.Value) + len(node.Content); t.size > maxPlanSize {
		return nil, errTooLarge
	}
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if t.depth++; t.depth > maxDepth {
		return nil, fault.At(string(at), "values may be nested at most %d deep", maxDepth)
	}
	defer func() { t.depth-- }()
	switch {
	case node.Kind == yaml.MappingNode:
		return t.object(node, want, at)
	case node.Kind == yaml.SequenceNode:
		return t.list(node, want, at)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return nil, fault.At(string(at), "%s is a YAML tag; put a value that starts with ! in quotes", wire.Excerpt(node.Tag))
	case want == reflect.TypeFor[wire.Count]() && groupedOrDecimal.MatchString(node.Value):
		return nil, fault.At(string(at), "%s could have a decimal point or mean %s; write a whole number without the dot",
			node.Value, strings.ReplaceAll(node.Value, ".", ""))
	case want == anyJSON:
		return untypedScalar(node), nil
	}
	return scalar(node, want), nil
}

func (t *translator) list(node *yaml.Node, want reflect.Type, at jsontext.Pointer) (items []any, err error) {
	if want.Kind() != reflect.Slice {
		return nil, nil
	}
	if want != anyJSON {
		want = want.Elem()
	}
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = t.value(item, want, at.AppendToken(strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (t *translator) object(node *yaml.Node, want reflect.Type, at jsontext.Pointer) (map[string]any, error) {
	members, err := membersOf(node)
	if err != nil {
		return nil, fault.At(string(at), "%v", err)
	}
	object := make(map[string]any, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value, field, pointer := members[name].value, memberType(want, name), at.AppendToken(name)
		switch {
		case field == nil:
			object[name] = nil
		case value.Value == "" && value.ShortTag() == nullTag:
			// A list whose items were all commented out must not widen its match unnoticed.
			return nil, fault.At(string(pointer), "%s has no value; give it one or leave it out", wire.Excerpt(name))
		default:
			if object[name], err = t.value(value, field, pointer); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}

// memberType is nil if parent has no such member.
func memberType(parent reflect.Type, name string) reflect.Type {
	if parent == anyJSON {
		return anyJSON
	}
	switch parent.Kind() {
	case reflect.Map:
		return parent.Elem()
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(parent) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" && tag == name {
				return field.Type
			}
		}
	}
	return nil
}

// untypedScalar takes what JSON would as a number, a boolean or null, digit for digit, and all else as text.
func untypedScalar(node *yaml.Node) any {
	switch tag := node.ShortTag(); {
	case tag == nullTag:
		return nil
	case tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	case node.Style == 0 && isJSONNumber(node.Value):
		return wire.Raw(node.Value)
	}
	return node.Value
}

func isJSONNumber(text string) bool { return wire.Raw(text).Kind() == '0' && wire.Raw(text).IsValid() }

func scalar(node *yaml.Node, want reflect.Type) any {
	var moment time.Time
	var flag bool
	switch tag := node.ShortTag(); {
	case tag == nullTag:
		return nil
	case want.Kind() == reflect.String:
		return node.Value
	case want.Kind() == reflect.Bool && node.Style == 0 && node.Decode(&flag) == nil:
		return flag
	case tag == "!!timestamp" && node.Decode(&moment) == nil:
		return moment
	case want == reflect.TypeFor[time.Time]():
		return strings.Replace(node.Value, " ", "T", 1) // as databases print a time
	case tag == "!!int" || tag == "!!float":
		// Always decimal: the library would read a limit of 010 as 8.
		if number, err := strconv.ParseFloat(strings.ReplaceAll(node.Value, "_", ""), 64); err == nil {
			return number
		}
	}
	return node.Value
}
