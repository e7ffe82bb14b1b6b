package advice

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/usage"
)

// OnPlan adds warnings to a saved plan. before is nil for a new one.
func (a *Advisor) OnPlan(ctx context.Context, tenantID string, before *plan.Plan, saved *catalog.Plan) {
	r, done := a.review(ctx, tenantID, &saved.Warned)
	defer done()
	saved.Compiled.Warn(&saved.Spec, r.Now(), r.Warned)
	name, rules := string(saved.Name), saved.Compiled.Rules()
	used := sync.OnceValue(func() map[string]bool { return r.rulesInUse(name, before) })
	for position, old := range before.Rules() {
		i := slices.IndexFunc(rules, func(rule plan.Outline) bool { return rule.Name() == old.Name() })
		switch {
		case i < 0:
			r.onLostRule(name, old.Name(), successor(before, rules, position), used)
		case !rules[i].SharesCounters(old):
			r.onReshapedRule(name, old.Name(), i, used)
		}
	}
}

// successor is the place of the new rule that an old one was most likely renamed to, or -1.
func successor(before *plan.Plan, rules []plan.Outline, position int) int {
	isNew := func(rule plan.Outline) bool {
		_, existed := before.Rule(rule.Name())
		return !existed
	}
	if position < len(rules) && isNew(rules[position]) {
		return position
	}
	return slices.IndexFunc(rules, isNew)
}

func (r *review) onLostRule(planName, rule string, successor int, used func() map[string]bool) {
	at := "/rules"
	if successor >= 0 {
		at = fmt.Sprintf("/rules/%d/name", successor)
	}
	if successor >= 0 && used()[rule] {
		r.Warn(at, "rule %q has usage, which does not carry over to another name: its counters start again from zero", rule)
	}
	if deals, _ := r.Catalog.DealsOn(r.ctx, r.tenantID, planName, rule); deals > 0 {
		r.Warn(at, "deals for rule %q (owners: %d) stop applying, since the plan no longer has a rule of that name", rule, deals)
	}
}

func (r *review) onReshapedRule(planName, rule string, position int, used func() map[string]bool) {
	at := fmt.Sprintf("/rules/%d", position)
	if used()[rule] {
		r.Warn(at, "rule %q has usage, and its counters start again from zero when its algorithm, period, cells, by, unit or scope changes", rule)
	}
	if deals, _ := r.Catalog.DealsOn(r.ctx, r.tenantID, planName, rule); deals > 0 {
		r.Warn(at, "deals for rule %q (owners: %d) were agreed for its old shape, and their limits now apply to the new one", rule, deals)
	}
}

// rulesInUse looks back a day, or as far as the plan's counters remember.
func (r *review) rulesInUse(planName string, compiled *plan.Plan) map[string]bool {
	span, now, used := 24*time.Hour, r.Now(), map[string]bool{}
	for _, rule := range compiled.Rules() {
		span = max(span, rule.Limits().Span())
	}
	r.Usage.Flush(r.ctx)
	query := usage.Query{Filter: usage.Filter{Plan: planName}, From: now.Add(-span), To: now, Now: now}
	if breakdown, err := r.Usage.Breakdown(r.ctx, r.tenantID, query, usage.Ranking{By: usage.ByRule}); err == nil {
		for _, group := range breakdown.Items {
			used[group.Name] = group.Checks > 0
		}
	}
	return used
}
