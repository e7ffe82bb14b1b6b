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
func Demands(caller catalog.Caller, at time.Time, recorded *plan.Request) plan.Selection {
	recorded.Owner = caller.Owner
	if caller.Plan.Denies(&recorded.Subject, at) || caller.Plan.Exempts(&recorded.Subject, at) {
		return plan.Selection{}
	}
	return caller.Plan.Select(recorded, plan.Context{Owner: caller.Counters, Terms: caller.Terms, Load: caller.Load, Now: at})
}

// CheckRecorded decides a recorded request. With reserve, an allowed one has a ticket for Settle.
func (b *Sandbox) CheckRecorded(ctx context.Context, caller catalog.Caller, at time.Time, recorded *plan.Request, reserve bool) (*Outcome, error) {
	b.now, recorded.Owner = at, caller.Owner
	a := &attempt{
		caller: caller, at: at, request: request{Request: *recorded, reserve: reserve},
		refusal: refusalOf(&caller, &recorded.Subject, at), exempt: caller.Plan.Exempts(&recorded.Subject, at),
		selection: Demands(caller, at, recorded),
	}
	a.work = limiter.Check{Owner: caller.Counters, Claims: a.selection.Work()}
	if a.refusal == "" {
		if err := a.askForTicket(); err != nil {
			return nil, err
		}
	}
	b.service.counters.Decide(ctx, &a.work)
	_, err := b.service.conclude(a)
	return &a.outcome, err
}

// Settle corrects a recorded reservation to the amounts of actual. One that has run out stands.
func (b *Sandbox) Settle(ctx context.Context, caller catalog.Caller, at time.Time, ticket string, actual *plan.Request) error {
	b.now = at
	units := make(map[string]wire.Optional[wire.Count], len(actual.Units))
	for name, amount := range actual.Units {
		units[name] = wire.Some(wire.Count(amount))
	}
	amounts := Amounts{Cost: wire.Some(wire.Count(actual.Cost)), Units: wire.Some(units)}
	if _, err := b.service.Settle(ctx, caller, &Settlement{Ticket: ticket, Amounts: amounts}); !errors.Is(err, errNoTicket) {
		return err
	}
	return nil
}

// Fill gives a counter some usage to start from, whatever its limit.
func (b *Sandbox) Fill(ctx context.Context, owner limiter.Owner, at time.Time, claim limiter.Claim, used int64) {
	b.now, claim.Cost, claim.Role = at, used, limiter.Force
	b.service.counters.Decide(ctx, &limiter.Check{Owner: owner, Claims: []limiter.Claim{claim}})
}
