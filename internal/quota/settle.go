package quota

import (
	"context"
	"encoding/json"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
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

// held is a live ticket's record.
type held struct {
	holdMemo
	charges []limiter.Charge
}

// Settle frees a ticket's slots and corrects its reservation. It reports false if the ticket had
// ended already, in which case nothing changes.
func (s *Service) Settle(ctx context.Context, caller catalog.Caller, settlement *Settlement) (bool, error) {
	units, err := settlement.validUnits()
	if err != nil {
		return false, err
	}
	t, err := parseTicket(caller.Scope, settlement.Ticket)
	if err != nil {
		return false, err
	}
	if !t.reserved && (settlement.Cost.Set || len(units) > 0) {
		return false, fault.At("", `cost and units need a ticket from a check with "reserve": true; this one only holds a slot`)
	}
	record, err := s.lookUp(ctx, t)
	switch {
	case err != nil:
		return false, err
	case record == nil && s.now().Sub(t.issued) >= reservationLife:
		return false, errNoTicket
	case record == nil:
		return false, nil
	}
	var corrections []limiter.Correction
	for i := range record.Claims {
		if correction := record.correct(&record.Claims[i], settlement, units); correction.Claim.Cost != 0 {
			corrections = append(corrections, correction)
		}
	}
	settled, err := s.counters.Settle(ctx, t.Ticket, corrections)
	if settled {
		s.noteSettled(caller.TenantID, record)
		s.announceSettled(record, settlement, units)
	}
	return settled, storeFault(err)
}

func (s *Service) lookUp(ctx context.Context, t ticket) (*held, error) {
	receipt, err := s.counters.Receipt(ctx, t.Ticket)
	if err != nil || receipt == nil {
		return nil, storeFault(err)
	}
	record := &held{charges: receipt.Charges}
	return record, json.Unmarshal(receipt.Memo, &record.holdMemo)
}

func (h *held) chargeOf(claim *heldClaim) limiter.Charge {
	if claim.Charge == unclaimed {
		return limiter.Charge{}
	}
	return h.charges[claim.Charge]
}

// correct works out the difference for one claim. A counter that was nearly full may have taken less
// than the claim's cost, and then gets back no more than it took.
func (h *held) correct(claim *heldClaim, settlement *Settlement, units map[string]int64) limiter.Correction {
	charge := h.chargeOf(claim)
	actual, given := int64(settlement.Cost.Value), settlement.Cost.Set
	switch {
	case claim.Rule.Algorithm == limiter.Concurrency:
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
	t, err := parseTicket(caller.Scope, renewal.Ticket)
	if err != nil {
		return 0, err
	}
	record, err := s.lookUp(ctx, t)
	if err != nil {
		return 0, err
	}
	slots, shortest := record.slots()
	renewed := false
	if len(slots) > 0 {
		renewed, err = s.counters.Renew(ctx, t.Ticket, slots)
	}
	if err == nil && !renewed {
		return 0, fault.New(fault.NotFound, "the ticket holds no slot: it was settled, its slots have ended, or it never had one")
	}
	return shortest, storeFault(err)
}

// slots takes a nil record too.
func (h *held) slots() (slots []limiter.Claim, shortest time.Duration) {
	if h == nil {
		return nil, 0
	}
	shortest = limiter.MaxPeriod
	for i := range h.Claims {
		if claim := &h.Claims[i]; takesSlot(claim.Claim) && h.chargeOf(claim).Amount > 0 {
			slots, shortest = append(slots, claim.Claim), min(shortest, claim.Rule.TTL)
		}
	}
	return slots, shortest
}
