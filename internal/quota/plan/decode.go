package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

var pointerIntoRule = regexp.MustCompile(`^(/plan)?/rules/(\d+)/`)

// Decode is wire.Decode for a body that is a plan, or has one under "plan". An error inside a rule
// names the rule too.
func Decode(data []byte, into any) error {
	err := wire.Decode(data, into)
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	place := pointerIntoRule.FindStringSubmatch(failure.Pointer)
	if place == nil {
		return err
	}
	index, _ := strconv.Atoi(place[2])
	if name := ruleName(data, place[1] != "", index); name != "" {
		return fault.Within(err, "", ruleLabel(name))
	}
	return err
}

// ruleName reads the document again, since the name may come after the field that stopped decoding.
func ruleName(data []byte, nested bool, index int) string {
	var document map[string]any
	_ = wire.Decode(data, &document) // whatever it could read will do
	if nested {
		document, _ = document["plan"].(map[string]any)
	}
	rules, _ := document["rules"].([]any)
	if index >= len(rules) {
		return ""
	}
	rule, _ := rules[index].(map[string]any)
	name, _ := rule["name"].(string)
	return name
}

func ruleLabel(name string) string { return fmt.Sprintf("rule %q", wire.Excerpt(name)) }
