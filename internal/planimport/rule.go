package planimport

import (
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// rule is a limit of the file, with one set of counters.
type rule struct {
	at place
	// title is what the file calls it. The rule's name is made from it.
	title string
	// spec says how the rule counts. Its name, and all that selects checks, come last, from the fields below.
	spec plan.RuleSpec

	match  region
	except []region
	count  *region
	// prices is for what match and except cannot say, such as an exception to an exception: a rule ignores a check that costs 0.
	prices    []choice
	overrides []override
}

type override struct {
	region
	plan.Allowance
}

// add makes a rule for the checks that the list does not leave alone. If the limit varies, outcome n has allowances[n-1].
func (d *draft) add(r rule, list []choice, allowances ...plan.Allowance) {
	if d.sawLimit = true; !d.spend(stepsToKeep + len(list)*(1+len(r.spec.By)) + len(r.title)) {
		return
	}
	if list = d.simplify(r.givenBy(list)); len(list) == 0 || !d.spend(stepsToWrite) {
		return
	}
	if len(allowances) > 0 {
		d.setAllowances(&r, list, allowances)
		list = d.selecting(list, func(outcome int) int { return min(outcome, limited) })
	}
	if r.except, list = d.exceptions(list); d.err != nil {
		return
	}
	r.match, r.prices = d.matchFor(list)
	if r.prices != nil && !slices.Contains(algorithm.Named(r.spec.Algorithm).Takes, "unit") {
		d.addApart(r, list)
		return
	}
	d.rules = append(d.rules, d.tidy(r))
}

// givenBy takes the fields of the rule's `by` to be present, since a rule skips any check that lacks one.
func (r *rule) givenBy(list []choice) (shorter []choice) {
	onBy := func(t test) func(condition) bool {
		return func(c condition) bool { return c.test == t && slices.Contains(r.spec.By, c.field) }
	}
	for _, c := range list {
		if !slices.ContainsFunc(c.conditions, onBy(isAbsent)) {
			shorter = append(shorter, choice{c.without(onBy(isPresent)), c.outcome})
		}
	}
	return shorter
}

// setAllowances gives the rule the limit of the last choice, which is the most general, and overrides for the others.
func (d *draft) setAllowances(r *rule, list []choice, allowances []plan.Allowance) {
	own := list[len(list)-1].outcome
	r.spec.Limit, r.spec.Burst = allowances[own-1].Limit, allowances[own-1].Burst
	list = slices.DeleteFunc(slices.Clone(list), func(c choice) bool { return c.outcome == leftAlone })
	for _, c := range d.joinedInRuns(d.dropNeedless(append(list, choice{everything, own}))) {
		if len(c.conditions) > 0 {
			r.overrides = append(r.overrides, override{c.region, allowances[c.outcome-1]})
		}
	}
}

// matchFor returns prices only if no single region says the same as the list.
func (d *draft) matchFor(list []choice) (match region, prices []choice) {
	var taken []region
	for _, c := range list {
		if c.outcome != leftAlone {
			taken = append(taken, c.region)
		}
	}
	joined := d.joined(taken)
	if match = joined[0]; len(joined) == 1 && len(taken) == len(list) {
		return match, nil
	}
	for _, r := range joined[1:] {
		match = d.hull(match, r)
	}
	if d.covers(list[len(list)-1].region, match) {
		return match, list[:len(list)-1]
	}
	return match, append(list, choice{everything, leftAlone})
}

// addApart is for an algorithm that takes no prices.
func (d *draft) addApart(r rule, list []choice) {
	d.note(r.at, "%s has one counter for requests that no single %s rule can select. It became several rules, which count apart",
		short(r.title), r.spec.Algorithm)
	r.prices = nil
	for i, c := range list {
		if c.outcome == leftAlone || !d.spend(len(r.except)+i) {
			continue
		}
		own := choose(leftAlone, r.except...)
		for _, earlier := range list[:i] {
			own = append(own, choice{earlier.region, leftAlone})
		}
		d.add(r, append(own, c))
	}
}

// tidy leaves out what the rule's match already says.
func (d *draft) tidy(r rule) rule {
	shorten := func(inner *region) {
		if shorter := inner.without(func(c condition) bool { return d.implies(r.match, c) }); len(shorter.conditions) > 0 {
			*inner = shorter
		}
	}
	for i := range r.except {
		shorten(&r.except[i])
	}
	for i := range r.prices {
		shorten(&r.prices[i].region)
	}
	r.except, r.prices = d.joined(r.except), d.joinedInRuns(r.prices)
	return r
}

// refuse blocks the checks of a list. A deny entry can have no exceptions, so those take a limit of 0.
func (d *draft) refuse(at place, title string, list []choice) {
	d.sawLimit = true
	if list = d.simplify(list); slices.ContainsFunc(list, func(c choice) bool { return c.outcome == leftAlone }) {
		d.note(at, "%s refuses with a 429, not a 403: it is a limit of 0, because a deny entry can have no exceptions", short(title))
		d.add(rule{at: at, title: title, spec: window(0, time.Second)}, list)
		return
	}
	for _, c := range list {
		d.deny = append(d.deny, c.region)
	}
}

func (r *rule) regions() []region {
	all := append([]region{r.match}, r.except...)
	if r.count != nil {
		all = append(all, *r.count)
	}
	for _, price := range r.prices {
		all = append(all, price.region)
	}
	for _, o := range r.overrides {
		all = append(all, o.region)
	}
	return all
}

// written is the rule as a plan has it.
func (r *rule) written(name string) plan.RuleSpec {
	spec := r.spec
	spec.Name, spec.Match, spec.Except = name, r.match.match(), matchesOf(r.except)
	if slices.Contains(spec.By, fieldIP) {
		spec.IPv6Prefix = count(128) // the other limiters count each address alone
	}
	if r.count != nil {
		spec.Count = r.count.match()
	}
	for _, price := range r.prices {
		spec.Price = append(spec.Price, plan.Price{Match: price.match(), Per: plan.Weights{"cost": wire.Count(price.outcome)}})
	}
	for _, o := range r.overrides {
		spec.Overrides = append(spec.Overrides, plan.Override{Match: *o.match(), Allowance: o.Allowance})
	}
	return spec
}

func matchesOf(regions []region) (matches []plan.Match) {
	for _, r := range regions {
		matches = append(matches, *r.match())
	}
	return matches
}

func count(n int64) *wire.Count { return new(wire.Count(n)) }

// duration cannot overflow. A length that is too long for a plan stays too long.
func duration(amount float64, unit time.Duration) *wire.Duration {
	return new(wire.Duration(min(amount*float64(unit), float64(2*algorithm.MaxPeriod))))
}

func per(limit int64, period wire.Duration) plan.RuleSpec {
	return plan.RuleSpec{Limit: count(limit), Period: wire.Text(period.String())}
}

func window(limit int64, period time.Duration) plan.RuleSpec {
	spec := per(limit, wire.Duration(period))
	spec.Algorithm = "fixed_window"
	return spec
}

// slots lasts longer than the default, since the other limiters hold a slot for as long as the request takes.
func slots(limit int64) plan.RuleSpec {
	return plan.RuleSpec{Algorithm: "concurrency", Limit: count(limit), TTL: duration(1, time.Minute)}
}
