package quota

import (
	"context"
	"encoding/json"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Renewal starts the TTL of a ticket's slots again.
type Renewal struct {
	Ticket string `json:"ticket" validate:"required"`
} // @name Renewal

// Settlement ends a ticket. For a reservation it gives the real amounts; one left out stands.
type Settlement struct {
	Ticket string `json:"ticket" validate:"required"`
	Amounts
} // @name Settlement

// liveTicket is what the store has for a ticket that has not ended.
type liveTicket struct {
	ticketMemo
	charges []algorithm.Charge
	bytes   int
}

// Settle frees a ticket's slots and corrects its reservation. It reports false if the ticket had
// ended already, in which case nothing changes.
func (s *Service) Settle(ctx context.Context, caller catalog.Caller, settlement *Settlement) (bool, error) {
	units, err := settlement.validUnits()
	if err != nil {
		return false, err
	}
	t, err := parseTicket(caller.Counters, settlement.Ticket)
	if err != nil {
		return false, err
	}
	if !t.reserved && (settlement.Cost.Set || len(units) > 0) {
		return false, fault.At("", `cost and units need a ticket from a check with "reserve": true; this one only holds a slot`)
	}
	record, err := s.lookUp(ctx, caller.Counters, t.id)
	switch {
	case err != nil:
		return false, err
	case record == nil && s.now().Sub(t.issued) >= reservationLife:
		return false, errNoTicket
	case record == nil:
		return false, nil
	}
	work := limiter.Settlement{Owner: caller.Counters, Ticket: t.id, Corrections: record.unsettledRefunds()}
	for i := range record.Claims {
		// A Cluster keeps the tenant's part of a ticket apart, and ends it only if it has a correction.
		if correction := record.correct(&record.Claims[i], settlement, units); correction.Claim.Cost != 0 || correction.Claim.Scope == limiter.TenantScope {
			work.Corrections = append(work.Corrections, correction)
		}
	}
	finish := func() {
		s.noteSettled(caller.TenantID, record)
		s.announceSettled(record, settlement, units)
	}
	if record.Reservation != nil {
		work.Late = finish // usage must follow the counters even if the reply is lost
	}
	settled, err := s.counters.Settle(ctx, work)
	if settled {
		finish()
	}
	return settled, err
}

func (s *Service) lookUp(ctx context.Context, owner limiter.Owner, id limiter.ID) (*liveTicket, error) {
	stored, err := s.counters.Ticket(ctx, owner, id)
	if stored == nil {
		return nil, err
	}
	record := &liveTicket{charges: stored.Charges, bytes: recordBytes(stored.Memo, len(stored.Charges))}
	return record, json.Unmarshal(stored.Memo, &record.ticketMemo)
}

func (t *liveTicket) chargeOf(claim *ticketClaim) algorithm.Charge {
	if claim.Charge == unclaimed {
		return algorithm.Charge{}
	}
	return t.charges[claim.Charge]
}

// correct works out the difference for one claim. A counter that was nearly full may have taken less
// than the claim's cost, and then gets back no more than it took.
func (t *liveTicket) correct(claim *ticketClaim, settlement *Settlement, units map[string]int64) limiter.Correction {
	charge := t.chargeOf(claim)
	actual, given := int64(settlement.Cost.Value), settlement.Cost.Set
	switch {
	case claim.Rule.Traits().TakesTicket:
		actual, given = 0, true
	case claim.Unit != "":
		actual, given = units[claim.Unit]
	}
	correction := limiter.Correction{Claim: claim.Claim, Mark: charge.Mark}
	switch {
	case !given || charge.Amount == limiter.NotCharged:
		correction.Claim.Cost = 0
	case actual < charge.Amount:
		correction.Claim.Cost = actual - charge.Amount
	default:
		correction.Claim.Cost = max(actual-claim.Cost, 0)
	}
	return correction
}

// Renew starts the TTL of a ticket's slots again, and returns the shortest.
func (s *Service) Renew(ctx context.Context, caller catalog.Caller, renewal Renewal) (time.Duration, error) {
	t, err := parseTicket(caller.Counters, renewal.Ticket)
	if err != nil {
		return 0, err
	}
	record, err := s.lookUp(ctx, caller.Counters, t.id)
	if err != nil {
		return 0, err
	}
	slots, shortest := record.slots()
	renewed := false
	if len(slots) > 0 {
		renewed, err = s.counters.Renew(ctx, caller.Counters, limiter.Ticket{ID: t.id, SpansOwners: record.spansOwners()}, slots)
	}
	if err == nil && !renewed {
		return 0, fault.New(fault.NotFound, "the ticket holds no slot: it was settled, its slots have ended, or it never had one")
	}
	return shortest, err
}

// slots takes a nil record too.
func (t *liveTicket) slots() (slots []limiter.Claim, shortest time.Duration) {
	if t == nil {
		return nil, 0
	}
	shortest = algorithm.MaxPeriod
	for i := range t.Claims {
		if claim := &t.Claims[i]; takesSlot(claim.Claim) && t.chargeOf(claim).Amount > 0 {
			slots, shortest = append(slots, claim.Claim), min(shortest, claim.Rule.TTL)
		}
	}
	return slots, shortest
}
