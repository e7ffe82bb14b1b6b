// Package advice finds what is valid in a save, but probably not what was meant. It never fails a save: what it
// cannot look up in time, it passes over.
package advice

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

// patience bounds the look-ups for one save.
const patience = 3 * time.Second

// Advisor compares a save with the tenant's other objects and its usage.
type Advisor struct {
	Catalog *catalog.Store
	Usage   *usage.Store
	Alerts  *alerting.Service
	Now     func() time.Time
}

// review is one save being looked over.
type review struct {
	*Advisor
	*wire.Warned
	ctx      context.Context
	tenantID string
}

func (a *Advisor) review(ctx context.Context, tenantID string, warned *wire.Warned) (*review, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	return &review{a, warned, ctx, tenantID}, cancel
}

// plan is nil if it cannot be read.
func (r *review) plan(name string) *plan.Plan {
	compiled, _ := r.Catalog.InForce(r.ctx, r.tenantID, name)
	return compiled
}
