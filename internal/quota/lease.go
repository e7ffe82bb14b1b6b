package quota

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	// MaxLeases is the most leases that one call may take, and the most that it may return.
	MaxLeases = 100
	// leaseLife leaves a client the time to return what is left within a second.
	leaseLife       = 700 * time.Millisecond
	leaseTicketLife = 10 * time.Second
	// A lease takes at most one in leaseShare of the room that is left, since nobody knows how many other clients there are.
	leaseShare = 10
	// mostLeasedChecks keeps any amount times a lease's size within an int64.
	mostLeasedChecks, fewestLeasedChecks = 1_000_000, 2
)

// LeaseRequest asks to allow a number of identical checks without asking again.
type LeaseRequest struct {
	Check Check `json:"check"`
	// The most that the client can use.
	Checks wire.Count `json:"checks" validate:"required" swaggertype:"integer" format:"int64"`
} // @name LeaseRequest

// Lease is a number of checks that are charged already.
type Lease struct {
	Ticket string `json:"ticket,omitzero"`
	// 0 if there is no lease.
	Checks int64 `json:"checks" validate:"required" format:"int64"`
	// How long it may be used, counted from when the request was sent.
	TTLMs int64 `json:"ttl_ms,omitzero" format:"int64"`
} // @name Lease

// leasing is one request on its way to a lease.
type leasing struct {
	*attempt
	check *Check
	// checks is first what was asked for, and then what there is room for.
	checks int64
}

// leasable is about the check alone, and not about how its counters stand.
func (a *attempt) leasable() bool {
	for i := range a.selection.Claims {
		claim := &a.selection.Claims[i]
		if !claim.Rule.Leased || claim.Role != limiter.Enforce || claim.Cost == 0 || !a.selection.Applied[i].Price.KnownFrom(a.request.Units) {
			return false
		}
	}
	return len(a.selection.Claims) > 0 && len(a.selection.Bans) == 0 && a.request.plain() && !a.caller.Plan.HandsOff()
}

// Lease first takes back leases, and then answers each request. It does neither if any entry is not valid.
func (s *Service) Lease(ctx context.Context, caller catalog.Caller, requests []LeaseRequest, returns []LeaseReturn) ([]Lease, error) {
	now := s.now()
	wanted, err := s.prepareLeases(caller, requests, now)
	if err == nil {
		err = s.takeBackAll(ctx, caller, returns)
	}
	if err != nil {
		return nil, err
	}
	use, err := s.admit(caller.TenantID, len(requests), now)
	if err != nil {
		return nil, err
	}
	leases := make([]Lease, len(requests))
	if !s.counters.Healthy() {
		return leases, nil
	}
	s.decideLeases(ctx, use, wanted)
	if err := s.reserveLeases(wanted); err != nil {
		return nil, err
	}
	s.decideLeases(ctx, use, wanted)
	for i := range wanted {
		if wanted[i].passed() {
			leases[i] = s.grant(&wanted[i])
		}
	}
	return leases, nil
}

// prepareLeases makes a dry run of each check, which finds how much room there is.
func (s *Service) prepareLeases(caller catalog.Caller, requests []LeaseRequest, now time.Time) ([]leasing, error) {
	wanted := make([]leasing, len(requests))
	for i := range requests {
		r := &requests[i]
		if r.Checks < 1 {
			return nil, fault.At(fmt.Sprintf("/take/%d/checks", i), "checks must be at least 1")
		}
		a, err := s.prepare(caller, &r.Check, now)
		if err != nil {
			return nil, fault.Within(err, fmt.Sprintf("/take/%d/check", i), fmt.Sprintf("take[%d].check", i))
		}
		if wanted[i] = (leasing{attempt: a, check: &r.Check}); a.leasable() {
			wanted[i].checks, a.work.DryRun, a.work.OnFailure = min(int64(r.Checks), mostLeasedChecks), true, limiter.Deny
		}
	}
	return wanted, nil
}

func (s *Service) decideLeases(ctx context.Context, use *ceiling.Tenant, wanted []leasing) {
	var work []*limiter.Check
	for i := range wanted {
		if wanted[i].checks > 0 {
			work = append(work, &wanted[i].work)
		}
	}
	if len(work) > 0 {
		s.decide(ctx, use, work...)
	}
}

func (l *leasing) passed() bool {
	return l.checks > 0 && l.work.Err == nil && l.work.Result.Allowed && !l.work.Result.Degraded
}

// reserveLeases turns each dry run into the reservation that fits. Requests that share a counter share its room.
func (s *Service) reserveLeases(wanted []leasing) error {
	taken := map[limiter.ID]int64{}
	for i := range wanted {
		l := &wanted[i]
		if l.checks = l.size(taken); l.checks == 0 {
			continue
		}
		for j := range l.selection.Claims {
			claim := &l.selection.Claims[j]
			claim.Cost, claim.Rule.MaxWait, claim.Rule.Borrow = claim.Cost*l.checks, 0, false // only what is there now
			taken[claim.Counter] += claim.Cost
		}
		l.tracksUnsettled = s.tracksUnsettled(l.caller.TenantID)
		if err := l.reserve(); err != nil {
			return err
		}
	}
	return nil
}

func (l *leasing) size(taken map[limiter.ID]int64) int64 {
	if !l.passed() {
		return 0
	}
	size := int64(mostLeasedChecks)
	for i, verdict := range l.verdicts() {
		claim := &l.selection.Claims[i]
		room := min(claim.Remaining(&verdict)-taken[claim.Counter], algorithm.MaxAmount)
		size = min(size, room/leaseShare/claim.Cost)
	}
	if size < fewestLeasedChecks {
		return 0
	}
	return min(size, l.checks)
}

func (l *leasing) reserve() (err error) {
	memo := ticketMemo{Life: leaseTicketLife, Lease: l.memo()}
	l.work = limiter.Check{Owner: l.caller.Counters, Claims: l.selection.Work(), OnFailure: limiter.Deny}
	for i, claim := range l.selection.Claims {
		memo.Claims = append(memo.Claims, l.ticketClaim(claim, &l.selection.Applied[i], i))
	}
	if l.tracksUnsettled {
		memo.Unsettled = l.claimUnsettled()
	}
	l.work.Ticket = &limiter.Ticket{TTL: memo.Life, SpansOwners: memo.spansOwners()}
	l.work.Ticket.ID, l.ticket = newTicket(l.caller.Counters, l.at, false)
	l.work.Ticket.Memo, err = json.Marshal(memo)
	return err
}

// grant counts the whole lease as used, so that it stands if the client is never heard of again.
func (s *Service) grant(l *leasing) Lease {
	outcome := l.outcomeOf(l.decide())
	outcome.More = l.checks - 1
	for _, listener := range s.listeners {
		if _, waits := listener.(LeaseListener); !waits {
			listener.Decided(&outcome)
		}
	}
	return Lease{Ticket: l.ticket, Checks: l.checks, TTLMs: l.life().Milliseconds()}
}

// life ends with the first window, or when a schedule next changes what applies. The client counts it from before
// the store was asked.
func (l *leasing) life() time.Duration {
	life := min(leaseLife, l.caller.Plan.SteadyFor(&l.request.Request, l.context()))
	for i, verdict := range l.verdicts() {
		if !l.selection.Claims[i].Rule.Refills() {
			life = min(life, verdict.Reset)
		}
	}
	return life
}
