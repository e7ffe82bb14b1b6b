package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headgate-quota/headgate/internal/clientip"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// rule is a compiled RuleSpec.
type rule struct {
	name, unit, message string
	shadow, fold        bool
	scope               limiter.Scope
	// identity is all that shapes the rule's counters, and none of its limits.
	identity string

	match, count *match
	except       *matchList
	by           []field
	// namesHead says that match and count list HEAD, so the rule has no need to take it for GET.
	namesHead bool
	// overridesHead says that an override lists HEAD and not GET. On GET's counter, its rate would refill that.
	overridesHead bool
	// timed says that one of the rule's matches, of whatever kind, has a schedule.
	timed bool

	algorithm       *algorithm.Algorithm
	limits          algorithm.Rule
	overrides       []Allowance
	overrideMatches *matchList
	adaptive        *adaptive
	prices          []Weights
	priceMatches    *matchList
	ban             *algorithm.Rule
}

func compileRule(spec *RuleSpec) (*rule, error) {
	r := &rule{name: spec.Name, unit: spec.Unit, message: spec.Message, shadow: spec.Mode == "shadow", fold: valueOr(spec.Fold, false)}
	if spec.Scope == "tenant" {
		r.scope = limiter.TenantScope
	}
	for _, step := range []func(*RuleSpec) error{
		validateLabels, r.compileLimits, r.compileSelection, r.compileBy, r.compileOverrides, r.compileAdaptive, r.compilePrices,
		r.compileBan,
	} {
		if err := step(spec); err != nil {
			return nil, err
		}
	}
	r.timed = r.match.isTimed() || r.count.isTimed() || r.except.isTimed() || r.overrideMatches.isTimed() || r.priceMatches.isTimed()
	// Sorted, so that reordering `by` keeps usage. Stored counters depend on this exact text.
	r.identity = fmt.Sprintf("%s %s %d %s %d %q %q", r.name, r.algorithm.Name, r.limits.Period.Microseconds(),
		r.limits.Calendar.Cycle, r.limits.Cells, slices.Sorted(slices.Values(spec.By)), r.unit)
	return r, nil
}

func validateLabels(spec *RuleSpec) error {
	switch {
	case !ValidName(spec.Name):
		return invalid("name", "must be "+nameRule)
	case spec.Unit != "" && !validLabel(spec.Unit):
		return invalid("unit", "must be a name of up to 128 characters")
	case len(spec.Message) > maxMessageSize:
		return invalid("message", "must be at most 1,024 bytes")
	}
	return cmp.Or(oneOf("mode", spec.Mode, "enforce", "shadow"), oneOf("sync", spec.Sync, "exact", "leased"),
		oneOf("scope", spec.Scope, "owner", "tenant"))
}

func (r *rule) compileSelection(spec *RuleSpec) (err error) {
	if r.match, err = compileMatch(cmp.Or(spec.Match, &Match{})); err != nil {
		return within(err, "match")
	}
	if spec.Count != nil {
		if r.count, err = compileMatch(spec.Count); err != nil {
			return within(err, "count")
		}
	}
	counted := cmp.Or(r.count, r.match)
	r.namesHead = r.match.namesMethod(methodHead) && counted.namesMethod(methodHead)
	if r.fold {
		r.match.addFoldedValues()
		counted.addFoldedValues()
	}
	r.except, err = compileMatchList("except", spec.Except)
	return err
}

func (r *rule) compileBy(spec *RuleSpec) error {
	listed := make(map[string]bool, len(spec.By))
	r.by = make([]field, 0, len(spec.By))
	for i, name := range spec.By {
		f, err := parseField(name)
		if listed[name] {
			err = badValue(name, "is listed twice")
		}
		listed[name] = true
		if err != nil {
			return withinItem(err, "by", i)
		}
		if f.kind == fieldIP {
			f.number = int(valueOr(spec.IPv6Prefix, clientip.SubscriberBits))
		}
		r.by = append(r.by, f)
	}
	slices.SortFunc(r.by, func(a, b field) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	if spec.IPv6Prefix != nil && !slices.Contains(spec.By, "ip") {
		return invalid("ipv6_prefix", `is used only with "ip" in by`)
	}
	return between("ipv6_prefix", spec.IPv6Prefix, 1, 128)
}

func (r *rule) compileOverrides(spec *RuleSpec) error {
	matches := make([]*match, len(spec.Overrides))
	for i := range spec.Overrides {
		override := &spec.Overrides[i]
		m, err := compileSelectiveMatch(&override.Match)
		if err = cmp.Or(within(err, "match"), r.validateAllowance(override.Allowance)); err != nil {
			return withinItem(err, "overrides", i)
		}
		if r.fold {
			m.addFoldedValues()
		}
		r.overridesHead = r.overridesHead || m.namesMethod(methodHead) && !m.namesMethod(methodGet)
		matches[i], r.overrides = m, append(r.overrides, override.Allowance)
	}
	r.overrideMatches = newMatchList(matches)
	return nil
}
