package plan

import (
	"fmt"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
)

// Plan is a compiled Spec. It never changes, so any number of checks may use it at once.
type Plan struct {
	allow, deny *matchList
	rules       []*rule
	onFailure   limiter.FailurePolicy
	attrs       attrSpellings
	handoff     bool
	// steps is the most that matching one check can take.
	steps int
	// timed says that some match has a schedule.
	timed bool
}

var failurePolicies = map[string]limiter.FailurePolicy{"allow": limiter.Allow, "deny": limiter.Deny}

// OnStoreFailure says how the plan's checks are decided while Redis is down.
func (p *Plan) OnStoreFailure() limiter.FailurePolicy { return p.onFailure }

// HandsOff reports whether an allowed check must wait until the queue has its record.
func (p *Plan) HandsOff() bool { return p.handoff }

// CanWait reports whether any rule may allow a check with a wait.
func (p *Plan) CanWait() bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool { return r.limits.MaxWait > 0 })
}

// Compile validates a spec. A failure is a fault that names the rule and the field.
func Compile(spec Spec) (*Plan, error) {
	if err := spec.validateOutline(); err != nil {
		return nil, err
	}
	allow, err := compileMatchList("allow", spec.Allow)
	if err != nil {
		return nil, err
	}
	deny, err := compileMatchList("deny", spec.Deny)
	if err != nil {
		return nil, err
	}
	p := &Plan{allow: allow, deny: deny, onFailure: failurePolicies[spec.OnStoreFailure], attrs: spellingsIn(&spec)}
	p.handoff = spec.Handoff != nil && *spec.Handoff
	for i := range spec.Rules {
		if err := p.addRule(i, &spec.Rules[i]); err != nil {
			return nil, err
		}
	}
	p.steps = p.worstSteps()
	p.timed = allow.isTimed() || deny.isTimed() || slices.ContainsFunc(p.rules, func(r *rule) bool { return r.timed })
	return p, nil
}

func (s *Spec) validateOutline() error {
	overrides := 0
	for i := range s.Rules {
		overrides += len(s.Rules[i].Overrides)
	}
	switch {
	case s.Rules == nil && s.Allow == nil && s.Deny == nil:
		return invalid("rules", "is required; a plan without limits has an empty list")
	case len(s.Rules) > MaxRules:
		return invalid("rules", "has %d rules; a plan may have at most %d", len(s.Rules), MaxRules)
	case overrides > MaxOverrides:
		return invalid("rules", "has %d overrides; a plan may have at most 10,000", overrides)
	}
	return oneOf("on_store_failure", s.OnStoreFailure, "local", "allow", "deny")
}

func (p *Plan) addRule(index int, spec *RuleSpec) error {
	if spec.Name == "" {
		return withinItem(invalid("name", "is required"), "rules", index)
	}
	compiled, err := compileRule(spec)
	if slices.ContainsFunc(p.rules, func(r *rule) bool { return r.name == spec.Name }) {
		err = invalid("name", "is used by an earlier rule too")
	}
	if err != nil {
		return fault.Within(err, fmt.Sprintf("/rules/%d", index), ruleLabel(spec.Name))
	}
	p.rules = append(p.rules, compiled)
	return nil
}
