package quota

import (
	"context"
	"errors"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Demands is what a recorded request asks of a plan's counters: nothing, if it is on either list.
func Demands(grant catalog.Grant, at time.Time, recorded *plan.Request) plan.Selection {
	if grant.Plan.Denies(&recorded.Subject) || grant.Plan.Exempts(&recorded.Subject) {
		return plan.Selection{}
	}
	return grant.Plan.Select(recorded, plan.Context{Scope: grant.Scope, Terms: grant.Terms, Load: grant.Load, Now: at})
}

// Replay decides a recorded request. With reserve, an allowed one has a ticket for Settle.
func (b *Sandbox) Replay(ctx context.Context, grant catalog.Grant, at time.Time, recorded *plan.Request, reserve bool) (*Outcome, error) {
	b.now = at
	a := &attempt{
		grant: grant, at: at, request: request{Request: *recorded, reserve: reserve},
		denied: grant.Plan.Denies(&recorded.Subject), exempt: grant.Plan.Exempts(&recorded.Subject),
		selection: Demands(grant, at, recorded),
	}
	a.work = limiter.Check{Scope: grant.Scope, Claims: a.selection.Claims}
	if !a.denied {
		if err := a.askForTicket(); err != nil {
			return nil, err
		}
	}
	if err := b.service.counters.Decide(ctx, &a.work); err != nil {
		return nil, err
	}
	_, err := b.service.conclude(a)
	return &a.outcome, err
}

// Settle corrects a replayed reservation to the amounts of actual. One that has run out stands.
func (b *Sandbox) Settle(ctx context.Context, grant catalog.Grant, at time.Time, ticket string, actual *plan.Request) error {
	b.now = at
	units := make(map[string]wire.Optional[wire.Count], len(actual.Units))
	for name, amount := range actual.Units {
		units[name] = wire.Some(wire.Count(amount))
	}
	amounts := Amounts{Cost: wire.Some(wire.Count(actual.Cost)), Units: wire.Some(units)}
	if _, err := b.service.Settle(ctx, grant, &Settlement{Ticket: ticket, Amounts: amounts}); !errors.Is(err, errNoTicket) {
		return err
	}
	return nil
}
