package quota

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// A reservation grows by an ordinary check for the difference. That check's charges are then written into the
// reservation's ticket, or given back if the ticket has changed meanwhile.

const (
	// growthLife is for the ticket of that check, which is ended at once.
	growthLife = time.Minute
	// maxGrowths bounds a ticket's size. Charges that went to the same place count as one.
	maxGrowths = 256
)

var errTicketChanged = fault.New(fault.Conflict, "the ticket was settled or renewed by another call meanwhile, and has not grown")

// growth is the check for the difference. The claims of its work belong to those of the ticket, one by one.
type growth struct {
	attempt
	grown []*ticketClaim
	rises map[*ticketClaim]int64
}

// grow returns a decision only if it is a rejection. An amount below the reserved one changes nothing.
func (s *Service) grow(ctx context.Context, caller catalog.Caller, id limiter.ID, record *liveTicket, cost wire.Optional[wire.Count], units map[string]int64) (*Decision, error) {
	reserved := record.Reservation
	cost = wire.Some(max(cost.Value, wire.Count(reserved.Cost)))
	for name, amount := range units {
		units[name] = max(amount, reserved.Units[name])
	}
	if _, all := reserved.with(cost, units); len(all) > plan.MaxRules {
		return nil, fault.At("/units", "a reservation may have at most %d units", plan.MaxRules)
	}
	g, err := s.planGrowth(caller, record, cost, units)
	if err != nil {
		return nil, err
	}
	use, err := s.admit(caller.TenantID, 1, g.at)
	if err != nil {
		return nil, err
	}
	if caller.Disabled {
		g.refusal = Disabled
	} else if s.decide(ctx, use, &g.work); g.work.Err != nil {
		return nil, g.work.Err
	}
	if !g.work.Result.Allowed {
		return g.decide(), nil
	}
	if err := s.keepGrowth(ctx, g, id, record, cost, units); err != nil {
		return nil, err
	}
	record.Reservation = reserved
	s.announceSettled(record, cost, units, func(i int) int64 { return g.rises[&record.Claims[i]] })
	return nil, nil
}

func (s *Service) planGrowth(caller catalog.Caller, record *liveTicket, cost wire.Optional[wire.Count], units map[string]int64) (*growth, error) {
	g := &growth{attempt: attempt{caller: caller, at: s.now()}, rises: map[*ticketClaim]int64{}}
	var unsettled []*ticketClaim
	for i := range record.Claims {
		claim := &record.Claims[i]
		amount, err := record.amountOf(claim, cost, units)
		if _, _, passed := record.chargesOf(claim); err == nil && (amount <= claim.Cost || !passed) {
			continue
		}
		if len(claim.More) >= maxGrowths {
			return nil, fault.New(fault.Conflict, "a reservation may grow at most %d times; grow it in larger steps", maxGrowths)
		}
		more := claim.Claim
		if more.Cost, more.Rule.MaxWait = amount-claim.Cost, 0; err != nil {
			more.Cost, more.Role = plan.Overflow, limiter.Enforce
		}
		g.selection.Claims, g.grown = append(g.selection.Claims, more), append(g.grown, claim)
		g.selection.Applied = append(g.selection.Applied, plan.Applied{Name: claim.Name, Unit: claim.Unit, Shadow: claim.Role == limiter.Shadow})
		second := Unsettled(caller.Counters, &more)
		if j := slices.IndexFunc(record.Unsettled, func(c ticketClaim) bool { return c.Counter == second.Counter }); j >= 0 {
			g.work.Claims, unsettled = append(g.work.Claims, second), append(unsettled, &record.Unsettled[j])
		}
	}
	g.grown = append(g.grown, unsettled...)
	g.work = limiter.Check{
		Owner: caller.Counters, Claims: slices.Concat(g.selection.Claims, g.work.Claims), OnFailure: caller.Plan.OnStoreFailure(),
		Ticket: &limiter.Ticket{ID: caller.Counters.ID("growth", rand.Text()), TTL: growthLife, SpansOwners: record.spansOwners()},
	}
	return g, nil
}

// keepGrowth leaves the charge standing if the store fails, which errs on the side of the limit.
func (s *Service) keepGrowth(ctx context.Context, g *growth, id limiter.ID, record *liveTicket, cost wire.Optional[wire.Count], units map[string]int64) error {
	owner := g.caller.Counters
	charged, err := s.counters.Ticket(ctx, owner, g.work.Ticket.ID)
	if err != nil || charged == nil {
		return cmp.Or(err, error(errTicketChanged))
	}
	for i, claim := range g.grown {
		if charge := charged.Charges[i]; charge.Amount != limiter.NotCharged {
			claim.add(g.work.Claims[i].Cost, charge)
			g.rises[claim] = charge.Amount
		}
	}
	record.Reservation = new(*record.Reservation)
	record.Reservation.Cost, record.Reservation.Units = record.Reservation.with(cost, units)
	memo, err := json.Marshal(record.ticketMemo)
	if err != nil {
		return err
	}
	amended, err := s.counters.Amend(ctx, owner, id, record.stored, memo)
	end := limiter.Settlement{Owner: owner, Ticket: charged.ID}
	if err == nil && !amended {
		end.Corrections, err = limiter.Refunds(g.work.Claims, charged), errTicketChanged
	}
	if settled, _ := s.counters.Settle(ctx, end); settled && s.ceilings != nil {
		s.ceilings.Tenant(owner.Tenant).Removed(growthLife, recordBytes(nil, len(g.work.Claims)))
	}
	return err
}

func (c *ticketClaim) add(cost int64, charge algorithm.Charge) {
	c.Cost += cost
	parts := charge.Parts
	if parts == nil {
		parts = []algorithm.Charge{charge}
	}
	for _, part := range parts {
		if n := len(c.More); n > 0 && c.More[n-1].Mark == part.Mark {
			c.More[n-1].Amount += part.Amount
		} else {
			c.More = append(c.More, part)
		}
	}
}
