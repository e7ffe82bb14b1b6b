// Package planfile reads and writes plans, owners, alerts and channels as YAML and JSON files.
//
// Both formats become yaml.Node trees, which keep each value's line and spelling. A tree is then
// written as the API's JSON and decoded by the API's own code, so a file obeys the same rules as a
// request.
package planfile

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// Kind is what an object in a file is.
type Kind string

// The kinds. An object that names none is a plan.
const (
	KindPlan    Kind = "plan"
	KindOwner   Kind = "owner"
	KindChannel Kind = "channel"
	KindAlert   Kind = "alert"
)

// Kinds has each kind after those that it can refer to.
var Kinds = []Kind{KindPlan, KindOwner, KindChannel, KindAlert}

// Plan is what a file says about one plan.
type Plan struct {
	// Lower-case letters, digits, - and _.
	Name string `json:"name" validate:"required"`
	plan.Spec
}

// Document is a valid plan and the place that it was read from.
type Document struct {
	Plan
	Source
}

// Sourced is a valid owner, channel or alert and the place that it was read from.
type Sourced[T any] struct {
	Value T
	Source
}

// Source is where an object was read from.
type Source struct {
	path string
	root *yaml.Node
}

// Locate prefixes err with the file and with the line of the field that it points at, or else of
// the object.
func (s Source) Locate(err error) error {
	var pointer string
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		pointer = failure.Pointer
	}
	return fmt.Errorf("%s: %w", s.place(pointer), err)
}

// place follows the pointer as far as the file goes, so a missing field is reported at its parent.
func (s Source) place(pointer string) string {
	node, line := s.root, s.root.Line
	for token := range jsontext.Pointer(pointer).Tokens() {
		next, ok := child(resolve(node), token)
		if !ok {
			break
		}
		node, line = next.value, next.line
	}
	return fmt.Sprintf("%s:%d", s.path, line)
}

func child(parent *yaml.Node, token string) (member, bool) {
	if parent.Kind == yaml.MappingNode {
		members, _ := membersOf(parent) // a broken mapping is itself the place
		found, ok := members[token]
		return found, ok
	}
	index, err := strconv.Atoi(token)
	if err != nil || index < 0 || index >= len(parent.Content) {
		return member{}, false
	}
	return member{parent.Content[index], parent.Content[index].Line}, true
}
