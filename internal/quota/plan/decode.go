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

// Decode is wire.Decode for a body that is a new plan, or has one under "plan". It refuses a list that is too
// long before it builds any of it. An error inside a rule names the rule too.
//
// A stored plan may be older than these limits, so it is read with wire.Decode.
func Decode(data []byte, into any) error {
	if err := bodyBounds.Check(data); err != nil {
		return err
	}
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

// DecodeTerms is wire.Decode for a body that has an owner's Terms.
func DecodeTerms(data []byte, into any) error {
	if err := termsBounds.Check(data); err != nil {
		return err
	}
	return wire.Decode(data, into)
}

// ruleName reads the document again, since the name may come after the field that stopped decoding.
func ruleName(data []byte, nested bool, index int) string {
	type names []struct {
		Name string `json:"name"`
	}
	var document struct {
		Rules names `json:"rules"`
		Plan  struct {
			Rules names `json:"rules"`
		} `json:"plan"`
	}
	wire.Skim(data, &document)
	if nested {
		document.Rules = document.Plan.Rules
	}
	if index >= len(document.Rules) {
		return ""
	}
	return document.Rules[index].Name
}

func ruleLabel(name string) string { return fmt.Sprintf("rule %q", wire.Excerpt(name)) }
