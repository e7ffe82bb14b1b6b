package planimport

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// largestPlan is what the API takes, as JSON.
const largestPlan = 4 << 20

// finishing is a plan as it is put together.
type finishing struct {
	*draft
	spec plan.Spec
	// origins say where each rule came from.
	origins []place
	// fields are those of a check that the plan reads.
	fields map[string]bool
}

func (d *draft) finish(name, advice string, start place) (*Result, error) {
	f := finishing{draft: d, spec: plan.Spec{Rules: []plan.RuleSpec{}}, fields: map[string]bool{}}
	if d.mergeAlike(); d.err != nil {
		return nil, d.err
	}
	for i, ruleName := range namesOf(d.rules) {
		f.take(&d.rules[i], ruleName)
	}
	if deny := d.joined(d.deny); d.spendOn(deny, stepsToWrite) {
		f.spec.Deny = matchesOf(deny)
		f.use(deny)
	}
	if len(f.spec.Rules)+len(f.spec.Deny) == 0 {
		d.note(start, "the plan has no rules, so it lets every check pass")
	}
	if err := cmp.Or(d.err, validate(f.spec)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(d.notes, func(a, b Note) int { return place{a.File, a.Line}.compare(place{b.File, b.Line}) })
	result := &Result{Name: name, Plan: f.spec, Notes: d.notes, Needs: f.needs(), Advice: advice}
	return result, result.write(f.origins)
}

// take adds a rule to the plan, or says why it cannot.
func (f *finishing) take(r *rule, name string) {
	if len(f.spec.Rules) == plan.MaxRules {
		f.leaveOut(r.at, "%s, because a plan holds at most %d rules. Split the file into several plans", short(r.title), plan.MaxRules)
		return
	}
	if !f.spendOn(r.regions(), stepsToWrite) {
		return
	}
	spec := r.written(name)
	if _, err := plan.CompileNew(plan.Spec{Rules: []plan.RuleSpec{spec}}); err != nil {
		f.leaveOut(r.at, "a plan cannot hold this: %v", err)
		return
	}
	f.spec.Rules, f.origins = append(f.spec.Rules, spec), append(f.origins, r.at)
	f.use(r.regions())
	switch traits := algorithm.Named(spec.Algorithm); {
	case traits.Reports:
		f.note(r.at, "the breaker %s opens only if the caller settles each check's ticket, with failed and latency_ms", name)
	case traits.TakesTicket:
		f.note(r.at, "Headgate does not see a request end. Settle each check's ticket, or a slot of %s stays taken for %s", name, spec.TTL)
	}
	for _, field := range spec.By {
		f.fields[field] = true
	}
}

func (d *draft) spendOn(regions []region, stepsForEach int) bool {
	for _, r := range regions {
		for _, c := range r.conditions {
			d.spend(stepsForEach + len(c.field))
			for i := 0; i < len(c.values) && d.err == nil; i++ {
				d.spend(stepsForEach + 2*len(c.values[i]))
			}
		}
	}
	return d.spend(stepsForEach)
}

func (f *finishing) use(regions []region) {
	for _, r := range regions {
		f.keep(r.caveats...)
		for _, c := range r.conditions {
			f.fields[c.field] = true
		}
	}
}

func (f *finishing) needs() []Need {
	needs := []Need{}
	for _, field := range slices.Sorted(maps.Keys(f.fields)) {
		needs = append(needs, Need{printable(field), f.meanings[field]})
	}
	return needs
}

// validate does what the server will do to the plan.
func validate(spec plan.Spec) error {
	body, err := wire.Encode(spec)
	if err != nil {
		return err
	}
	if len(body) > largestPlan {
		return fault.New(fault.TooLarge, "the plan would be over 4 MiB; import the file in parts")
	}
	var sent plan.Spec
	if err = plan.Decode(body, &sent); err == nil {
		_, err = plan.CompileNew(sent)
	}
	if err != nil {
		return fault.At("/text", "the limits do not fit into one plan: %v", err)
	}
	return nil
}
