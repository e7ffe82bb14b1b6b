package advice

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// OnOwner adds warnings to a saved owner.
func (a *Advisor) OnOwner(ctx context.Context, tenantID string, change *catalog.OwnerChange) {
	saved := &change.After
	r, done := a.review(ctx, tenantID, &saved.Warned)
	defer done()
	if len(saved.Limits) > 0 {
		r.onDeals(saved)
	}
	if saved.Plan != "" && (change.Before == nil || change.Before.Plan != saved.Plan) {
		r.onBlindedAlerts(saved.Plan, func(keyID string) bool {
			key, _ := r.Catalog.Key(r.ctx, tenantID, keyID)
			return key.Owner == string(saved.Owner)
		})
	}
}

func (r *review) onDeals(owner *catalog.Owner) {
	names := []string{owner.Plan}
	if owner.Plan == "" {
		names, _ = r.Catalog.PlansOf(r.ctx, r.tenantID, string(owner.Owner))
	}
	var rules []plan.Outline
	for _, name := range names {
		rules = append(rules, r.plan(name).Rules()...)
	}
	if len(names) == 0 || r.ctx.Err() != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(owner.Limits)) {
		named := func(rule plan.Outline) bool { return rule.Name() == name }
		switch i := slices.IndexFunc(rules, func(rule plan.Outline) bool { return named(rule) && !rule.SpansOwners() }); {
		case i >= 0:
			rules[i].WarnOfBurst(r.Warned, "/limits/"+name, owner.Limits[name])
		case slices.ContainsFunc(rules, named):
			r.Warn("/limits/"+name, "all owners share rule %q, so this deal has no effect", name)
		default:
			r.Warn("/limits/"+name, "plan %s has no rule %q, so this deal has no effect", strings.Join(names, " or "), name)
		}
	}
}
