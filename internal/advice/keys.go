package advice

import (
	"context"
	"sync"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// OnKey adds warnings to a saved key. before is nil for a new one.
func (a *Advisor) OnKey(ctx context.Context, before, saved *catalog.Key) {
	r, done := a.review(ctx, saved.TenantID, &saved.Warned)
	defer done()
	moved, rehomed := before != nil && before.Plan != saved.Plan, before != nil && before.Owner != saved.Owner
	if (before == nil || moved || rehomed) && saved.Owner != saved.ID {
		if owner, _ := r.Catalog.Owner(r.ctx, r.tenantID, saved.Owner); owner.Plan != "" && owner.Plan != saved.Plan {
			r.Warn("/plan", "owner %q is on plan %q, and this key will be on %q", saved.Owner, owner.Plan, saved.Plan)
		}
	}
	if rehomed {
		r.onNewOwner(saved)
	}
	if moved {
		r.onBlindedAlerts(saved.Plan, func(keyID string) bool { return keyID == saved.ID })
	}
}

func (r *review) onNewOwner(key *catalog.Key) {
	for _, rule := range r.plan(key.Plan).Rules() {
		if limits := rule.Limits(); limits.Traits().Durable && !rule.SpansOwners() {
			r.Warn("/owner", "counters belong to the owner, so what this key has used of rule %q this %s stays behind, and it starts from its new owner's count",
				rule.Name(), limits.Calendar.Cycle)
		}
	}
}

// onBlindedAlerts is about the alerts on some keys that are moving to a plan.
func (r *review) onBlindedAlerts(planName string, moves func(keyID string) bool) {
	alerts, _ := r.Alerts.Alerts(r.ctx, r.tenantID, wire.Page{Limit: 1000})
	target := sync.OnceValue(func() *plan.Plan { return r.plan(planName) })
	for _, alert := range alerts.Items {
		if alert.Key != "" && target() != nil && !alert.CanWatch(planName, target()) && moves(alert.Key) {
			r.Warn("/plan", "the alert %q will watch nothing once its key is on plan %q; edit the alert too", alert.Name, planName)
		}
	}
}
