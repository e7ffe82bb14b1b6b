package quota

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Settlement ends a ticket. For a reservation it gives the real amounts; one left out stands.
type Settlement struct {
	Ticket string `json:"ticket" validate:"required"`
	Amounts
	Result
} // @name Settlement

// liveTicket is what the store has for a ticket that has not ended.
type liveTicket struct {
	ticketMemo
	charges []algorithm.Charge
	stored  []byte // the memo as the store has it
	bytes   int
}

var errNotReserved = fault.At("", `cost and units need a ticket from a check with "reserve": true; this one only holds a slot`)

// Settle frees a ticket's slots and corrects its reservation. It reports false if the ticket had
// ended already, in which case nothing changes.
func (s *Service) Settle(ctx context.Context, caller catalog.Caller, settlement *Settlement) (bool, error) {
	units, err := settlement.validUnits()
	if err = cmp.Or(err, settlement.validateResult()); err != nil {
		return false, err
	}
	t, err := parseTicket(caller.Counters, settlement.Ticket)
	if err != nil {
		return false, err
	}
	if !t.reserved && (settlement.Cost.Set || len(units) > 0) {
		return false, errNotReserved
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
	work, actual := limiter.Settlement{Owner: caller.Counters, Ticket: t.id, Corrections: record.unsettledRefunds()}, make([]int64, len(record.Claims))
	for i := range record.Claims {
		if actual[i], err = record.amountOf(&record.Claims[i], settlement.Cost, units); err != nil {
			return false, err
		}
		if claim := &record.Claims[i]; reports(claim.Claim) {
			work.Corrections = append(work.Corrections, settlement.reportTo(claim.Claim, record.charges[claim.Charge]))
		} else {
			work.Corrections = append(work.Corrections, record.corrections(claim, actual[i])...)
		}
	}
	finish := func() {
		s.noteSettled(caller.TenantID, record)
		s.announceReports(&caller.Holder, record)
		s.announceSettled(record, settlement.Cost, units, func(i int) (difference int64) {
			for _, correction := range record.corrections(&record.Claims[i], actual[i]) {
				difference += correction.Claim.Cost
			}
			return difference
		})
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
	record := &liveTicket{charges: stored.Charges, stored: stored.Memo, bytes: recordBytes(stored.Memo, len(stored.Charges))}
	return record, json.Unmarshal(stored.Memo, &record.ticketMemo)
}

// chargesOf lists what a claim has taken, in order. It reports false for a shadow claim that did not pass.
func (t *liveTicket) chargesOf(claim *ticketClaim) (charges []algorithm.Charge, total int64, passed bool) {
	if claim.Charge != unclaimed {
		charges = append(charges, t.charges[claim.Charge])
	}
	charges = append(charges, claim.More...)
	for _, charge := range charges {
		total += charge.Amount
	}
	return charges, total, total != limiter.NotCharged
}

// amountOf is what a claim comes to with new amounts, at the price of its check. An amount that is left out stands.
func (t *liveTicket) amountOf(claim *ticketClaim, cost wire.Optional[wire.Count], units map[string]int64) (int64, error) {
	switch {
	case claim.Rule.Traits().TakesTicket, claim.Rule.Gate != nil:
		return 0, nil
	case claim.Price != nil && t.Reservation != nil:
		amount := claim.Price.Of(t.Reservation.with(cost, units))
		if amount == plan.Overflow {
			return 0, fault.At("", "cost_exceeds_limit: at the price of rule %q, these amounts come to more than 10^12", claim.Name)
		}
		return amount, nil
	case claim.Unit == "":
		return int64(cost.Or(wire.Count(claim.Cost))), nil
	}
	if amount, given := units[claim.Unit]; given {
		return amount, nil
	}
	return claim.Cost, nil
}

// with returns a reservation's amounts after some have been given anew.
func (r *reservation) with(cost wire.Optional[wire.Count], units map[string]int64) (int64, map[string]int64) {
	merged := map[string]int64{}
	maps.Copy(merged, r.Units)
	maps.Copy(merged, units)
	return int64(cost.Or(wire.Count(r.Cost))), merged
}

// corrections take a claim to its actual amount. A counter that was nearly full may have taken less than the claim's
// cost, and then gets back no more than it took.
func (t *liveTicket) corrections(claim *ticketClaim, actual int64) []limiter.Correction {
	charges, total, passed := t.chargesOf(claim)
	if actual < total {
		return limiter.GiveBack(claim.Claim, total-actual, charges...)
	}
	extra := limiter.Correction{Claim: claim.Claim}
	if extra.Claim.Cost = 0; passed {
		extra.Claim.Cost = max(actual-claim.Cost, 0)
	}
	// A Cluster keeps the tenant's part of a ticket apart, and ends it only if it has a correction.
	if extra.Claim.Cost == 0 && claim.Scope != limiter.TenantScope {
		return nil
	}
	return []limiter.Correction{extra}
}
