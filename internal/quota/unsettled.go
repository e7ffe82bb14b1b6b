package quota

import (
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// A reservation is charged to a quota as an estimate, and an alert must not take that for usage. So while a listener
// asks for it, each such estimate is also charged to a second counter, and given back whole when it is settled. A
// ticket that runs out stands as it was charged, and by then its estimate has slid out of that counter's window.

// SettledListener is a Listener that needs to know how much of a tenant's quotas is only reserved.
type SettledListener interface {
	NeedsSettledUsage(tenantID string) bool
}

var unsettledRule = algorithm.Rule{Algorithm: algorithm.SlidingWindow, Limit: algorithm.MaxAmount, Period: reservationLife * 6 / 5, Cells: 6}

// Unsettled is the claim on the second counter of a quota.
func Unsettled(owner limiter.Owner, quota *limiter.Claim) limiter.Claim {
	return limiter.Claim{
		Counter: owner.In(quota.Scope).ID("unsettled", string(quota.Counter[:])), Scope: quota.Scope,
		Rule: unsettledRule, Cost: quota.Cost, Role: limiter.Fill,
	}
}

func (s *Service) tracksUnsettled(tenantID string) bool {
	return slices.ContainsFunc(s.listeners, func(l Listener) bool {
		asking, ok := l.(SettledListener)
		return ok && asking.NeedsSettledUsage(tenantID)
	})
}

// claimUnsettled adds claims to the check's work, after those of its rules.
func (a *attempt) claimUnsettled() (claims []ticketClaim) {
	for i := range a.selection.Claims {
		if claim := &a.selection.Claims[i]; claim.Rule.Traits().Durable && claim.Cost > 0 && !a.selection.Applied[i].Uncounted {
			claims = append(claims, ticketClaim{Claim: Unsettled(a.caller.Counters, claim), Charge: len(a.work.Claims)})
			a.work.Claims = append(slices.Clip(a.work.Claims), claims[len(claims)-1].Claim)
		}
	}
	return claims
}

// verdicts has those of the check's rules, and none of the second counters.
func (a *attempt) verdicts() []limiter.Verdict {
	verdicts := a.work.Result.Verdicts
	return verdicts[:min(len(verdicts), len(a.selection.Claims))]
}

func (t *liveTicket) unsettledRefunds() (refunds []limiter.Correction) {
	for _, unsettled := range t.Unsettled {
		refunds = append(refunds, t.corrections(&unsettled, 0)...)
	}
	return refunds
}
