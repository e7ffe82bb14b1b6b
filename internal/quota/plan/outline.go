package plan

import (
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Outline is what others may know of a compiled rule.
type Outline struct{ rule *rule }

// Rules lists the plan's rules in order. A nil plan has none.
func (p *Plan) Rules() (rules []Outline) {
	if p != nil {
		for _, r := range p.rules {
			rules = append(rules, Outline{r})
		}
	}
	return rules
}

// Rule finds a rule by its name.
func (p *Plan) Rule(name string) (Outline, bool) {
	for _, o := range p.Rules() {
		if o.Name() == name {
			return o, true
		}
	}
	return Outline{}, false
}

// Name is the rule's name.
func (o Outline) Name() string { return o.rule.name }

// Limits are the rule's own, without overrides and deals.
func (o Outline) Limits() *algorithm.Rule { return new(o.rule.limits) }

// SpansOwners reports whether all owners share the rule's counters.
func (o Outline) SpansOwners() bool { return o.rule.scope == limiter.TenantScope }

// SharesCounters reports whether usage carries over from one rule to the other.
func (o Outline) SharesCounters(other Outline) bool {
	return o.rule.identity == other.rule.identity && o.rule.scope == other.rule.scope
}
