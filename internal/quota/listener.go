package quota

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Listener hears of every decision that counts: not of dry runs, replays or simulations. It is called
// on the check's own goroutine, so it must never block. It may keep what it is given, but not change it.
type Listener interface {
	Decided(*Outcome)
	Settled(*Adjustment)
}

// ResetListener is a Listener that keeps a copy of counters. It may block, and its failure is the reset's.
type ResetListener interface {
	Reset(ctx context.Context, holder *catalog.Holder, reset *plan.Selection) error
}

// Outcome is one decided check, or several identical ones.
type Outcome struct {
	*catalog.Holder
	At       time.Time
	Request  *plan.Request
	Decision *Decision
	// Exempt says that the check is on the allow list, and was charged nothing.
	Exempt bool
	// Decision.Rules, Claims, Applied and Verdicts have one entry for each rule that applied.
	*plan.Selection
	Verdicts []limiter.Verdict
	// InForce has the bans that the check has met or begun.
	InForce []Ban
	// HandedOff says that the Courier has the check's record.
	HandedOff bool
	// More is how many further checks it stands for. Request has the amounts of one, and Claims those of all.
	More int64
	// Reported says that a client decided these checks, during the Span before At. Their verdicts have no figures.
	Reported bool
	Span     time.Duration
}

// Checks is how many checks the outcome stands for.
func (o *Outcome) Checks() int64 { return 1 + o.More }

// Charged is what the check took from its i-th rule.
func (o *Outcome) Charged(i int) int64 {
	if !o.Decision.Allowed || !o.Verdicts[i].Allowed {
		return 0
	}
	return o.Claims[i].Cost
}

// ReadingsOf is how many flushes in a row must read the i-th counter after this check. It is more than one when Redis
// hears of a change later: the unused part of a lease, or the charge for a check that was allowed during an outage.
func (o *Outcome) ReadingsOf(i int) int {
	switch {
	case o.Decision.Degraded:
		return 5
	case o.Claims[i].Rule.Leased:
		return 2
	}
	return 1
}

// Adjustment is how settling changed a reservation. Its amounts are differences: refunds are negative.
type Adjustment struct {
	// Holder and At are those of the check that reserved.
	catalog.Holder
	At    time.Time
	Cost  int64
	Units map[string]int64
	Rules []RuleAdjustment
	// Claims has one entry for each of Rules.
	Claims []limiter.Claim
	// Checks is set for a lease, whose unused checks were counted as allowed under each of Rules, and under Skipped.
	Checks  int64
	Skipped []string
}

// RuleAdjustment is how settling changed the charge to one rule.
type RuleAdjustment struct {
	// Unit is empty for a rule that is charged the cost.
	Name, Unit string
	// Subject is set for a calendar rule, if a SettledListener has asked.
	Subject    string
	Difference int64
}

func (s *Service) announce(a *attempt, decision *Decision) {
	if a.request.dryRun || decision.Replayed {
		return
	}
	a.outcome = a.outcomeOf(decision)
	for _, listener := range s.listeners {
		listener.Decided(&a.outcome)
	}
}

func (a *attempt) outcomeOf(decision *Decision) Outcome {
	return Outcome{
		Holder: &a.caller.Holder, At: a.at, Request: &a.request.Request, Decision: decision, Exempt: a.exempt,
		Selection: &a.selection, Verdicts: a.verdicts(), InForce: a.bans, HandedOff: a.handoff != nil && decision.Allowed,
	}
}

// announceSettled is also for a reservation that has grown. changeOf takes the place of a claim in the ticket.
func (s *Service) announceSettled(record *liveTicket, cost wire.Optional[wire.Count], units map[string]int64, changeOf func(int) int64) {
	reservation := record.Reservation
	if reservation == nil {
		return
	}
	adjustment := &Adjustment{
		Holder: reservation.Holder, At: reservation.At, Units: map[string]int64{},
		Cost: int64(cost.Or(wire.Count(reservation.Cost))) - reservation.Cost,
	}
	for name, amount := range units {
		adjustment.Units[name] = amount - reservation.Units[name]
	}
	for i := range record.Claims {
		claim := &record.Claims[i]
		if difference := changeOf(i); difference != 0 && !takesSlot(claim.Claim) && !reports(claim.Claim) {
			adjustment.Rules = append(adjustment.Rules, RuleAdjustment{Name: claim.Name, Unit: claim.Unit, Subject: claim.Subject, Difference: difference})
			adjustment.Claims = append(adjustment.Claims, claim.Claim)
		}
	}
	for _, listener := range s.listeners {
		listener.Settled(adjustment)
	}
}

func (s *Service) announceReset(ctx context.Context, holder *catalog.Holder, reset *plan.Selection) error {
	for _, listener := range s.listeners {
		if keeper, ok := listener.(ResetListener); ok {
			if err := keeper.Reset(ctx, holder, reset); err != nil {
				return err
			}
		}
	}
	return nil
}
