package local

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// maxWatchedInStripe bounds the counters whose demand is watched. A quiet one is watched for one round.
const maxWatchedInStripe = 1000

// Leases spends, in the process, leases on busy counters: amounts that were charged to the store it wraps
// in advance. This file is the checks' side; lease_upkeep.go takes leases and gives back what is left of them.
type Leases struct {
	limiter.Store
	nodes   func() int64
	now     func() time.Time
	stripes [stripes]leaseStripe
	// low has counters that are about to run out before the next round.
	low chan *watched
	// unreturned are the ended leases that the store failed to take back.
	unreturned []endedLease
	// served counts the checks that needed nothing but leases.
	served atomic.Uint64
	loops  *background.Group
}

type leaseStripe struct {
	mu       sync.Mutex
	counters map[limiter.ID]*watched
}

// watched is a counter of a leased rule. Its stripe's lock guards it and its leases.
type watched struct {
	stripe *leaseStripe
	owner  limiter.Owner
	id     limiter.ID
	// rule is what the leases were taken under. A claim under another goes to the store.
	rule algorithm.Rule
	// demand is this round's, and earlier the round's before.
	demand, earlier demand
	// seen is the store's last verdict, in which all leases count as used.
	seen   limiter.Verdict
	seenAt time.Time
	leases []*lease
	asking bool
}

type demand struct{ checks, cost int64 }

type lease struct {
	ticket     limiter.ID
	size, left int64
	// pending is how many checks have drawn on it and may yet be rejected by another rule.
	pending int
	rounds  int
	until   time.Time
}

// draw is a claim's cost, taken from a lease. With no lease, the claim is left to the store.
type draw struct {
	counter *watched
	lease   *lease
	verdict limiter.Verdict
}

// NewLeases wraps a store. nodes tells how many share it, and now may be nil.
func NewLeases(store limiter.Store, nodes func() int64, now func() time.Time) *Leases {
	return &Leases{Store: store, nodes: nodes, now: orWallClock(now), low: make(chan *watched, maxLowCounters), loops: background.NewGroup()}
}

// Decide implements limiter.Store.
func (l *Leases) Decide(ctx context.Context, checks ...*limiter.Check) {
	if !slices.ContainsFunc(checks, leasable) {
		l.Store.Decide(ctx, checks...)
		return
	}
	type drawn struct {
		check, rest *limiter.Check
		draws       []draw
	}
	var asked []*limiter.Check
	open, now := make([]drawn, 0, 1), l.now()
	for _, check := range checks {
		d := drawn{check: check, rest: check}
		if leasable(check) {
			d.draws, d.rest = l.drawAll(check, now)
			open = append(open, d)
		}
		if d.rest != nil {
			asked = append(asked, d.rest)
		}
	}
	if len(asked) > 0 {
		l.Store.Decide(ctx, asked...)
		now = l.now()
	}
	for _, d := range open {
		conclude(d.check, d.draws, d.rest, now)
	}
}

// leasable leaves out checks that need a record in the store, or its true figures.
func leasable(check *limiter.Check) bool {
	for i := range check.Claims {
		if isLeased(&check.Claims[i]) {
			return check.Ticket == nil && check.Idempotency == nil && !check.DryRun
		}
	}
	return false
}

func isLeased(claim *limiter.Claim) bool {
	return claim.Rule.Leased && claim.Role == limiter.Enforce && claim.Cost > 0
}

// drawAll takes what it can of a check from leases, and returns the rest, if any, as a check for the store.
func (l *Leases) drawAll(check *limiter.Check, now time.Time) (draws []draw, rest *limiter.Check) {
	draws = make([]draw, len(check.Claims))
	for i := range check.Claims {
		if isLeased(&check.Claims[i]) {
			draws[i] = l.draw(&check.Owner, &check.Claims[i], now)
		}
		if draws[i].lease == nil {
			if rest == nil {
				rest = &limiter.Check{Owner: check.Owner}
			}
			rest.Claims = append(rest.Claims, check.Claims[i])
		}
	}
	if rest == nil {
		l.served.Add(1)
	}
	return draws, rest
}

func (l *Leases) draw(owner *limiter.Owner, claim *limiter.Claim, now time.Time) draw {
	stripe := &l.stripes[claim.Counter[0]]
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	w := stripe.watch(owner, claim)
	if w == nil {
		return draw{}
	}
	w.demand.checks, w.demand.cost = w.demand.checks+1, min(w.demand.cost+claim.Cost, algorithm.MaxAmount)
	i := slices.IndexFunc(w.leases, func(held *lease) bool { return held.left >= claim.Cost && now.Before(held.until) })
	if i < 0 {
		return draw{counter: w}
	}
	held := w.leases[i]
	held.left, held.pending = held.left-claim.Cost, held.pending+1
	if i == len(w.leases)-1 && held.left <= held.size/2 && held.left+claim.Cost > held.size/2 {
		select {
		case l.low <- w:
		default:
		}
	}
	return draw{counter: w, lease: held, verdict: w.estimate(claim.Cost, now)}
}

// watch returns nil if the counter has leases under another rule, or there is no room for it.
func (s *leaseStripe) watch(owner *limiter.Owner, claim *limiter.Claim) *watched {
	w, rule := s.counters[claim.Counter], claim.Rule
	rule.MaxWait, rule.Borrow = 0, false // a lease is taken only from what is there now
	switch {
	case w != nil && w.rule == rule:
		return w
	case w != nil && (len(w.leases) > 0 || w.asking), w == nil && len(s.counters) >= maxWatchedInStripe:
		return nil
	case s.counters == nil:
		s.counters = map[limiter.ID]*watched{}
	}
	w = &watched{stripe: s, owner: owner.In(claim.Scope), id: claim.Counter, rule: rule}
	s.counters[claim.Counter] = w
	return w
}

// estimate is the store's last verdict, less what this node has not spent and what has refilled since.
func (w *watched) estimate(cost int64, now time.Time) limiter.Verdict {
	age := max(now.Sub(w.seenAt), 0)
	used, reset := w.seen.Used, max(w.seen.Reset-age, 0)
	for _, held := range w.leases {
		used -= held.left
	}
	if w.rule.Refills() {
		if used, reset = w.rule.Refill(used, age); used < cost {
			used, reset = w.rule.Refill(cost, 0)
		}
	}
	return limiter.Verdict{Allowed: true, Used: max(used, cost), Reset: reset}
}

// conclude makes a check's result from its draws and from the store's answer for the rest. Unless the
// check is allowed, what was drawn goes back.
func conclude(check *limiter.Check, draws []draw, rest *limiter.Check, now time.Time) {
	if check.Result, check.Err = (limiter.Result{Allowed: true}), nil; rest != nil {
		check.Result, check.Err = rest.Result, rest.Err
	}
	fromStore, verdicts := check.Result.Verdicts, make([]limiter.Verdict, len(draws))
	for i := range draws {
		if d := &draws[i]; d.lease != nil {
			verdicts[i] = d.end(check.Claims[i].Cost, check.Result.Allowed)
		} else if check.Err == nil {
			verdicts[i], fromStore = fromStore[0], fromStore[1:]
			d.counter.see(verdicts[i], now)
		}
	}
	if check.Err == nil {
		check.Result.Verdicts = verdicts
	}
}

func (d *draw) end(cost int64, spent bool) limiter.Verdict {
	d.counter.stripe.mu.Lock()
	defer d.counter.stripe.mu.Unlock()
	if d.lease.pending--; !spent {
		d.lease.left, d.verdict.Used = d.lease.left+cost, d.verdict.Used-cost
	}
	return d.verdict
}

// see takes a nil counter too.
func (w *watched) see(verdict limiter.Verdict, now time.Time) {
	if w != nil {
		w.stripe.mu.Lock()
		defer w.stripe.mu.Unlock()
		w.seen, w.seenAt = verdict, now
	}
}

// Reset implements limiter.Store. The counters' leases are dropped, and with them any claim to a refund.
func (l *Leases) Reset(ctx context.Context, owner limiter.Owner, claims []limiter.Claim) error {
	if err := l.Store.Reset(ctx, owner, claims); err != nil {
		return err
	}
	for _, claim := range claims {
		stripe := &l.stripes[claim.Counter[0]]
		stripe.mu.Lock()
		delete(stripe.counters, claim.Counter)
		stripe.mu.Unlock()
	}
	return nil
}

// Stats implements limiter.Store.
func (l *Leases) Stats() limiter.Stats {
	stats := l.Store.Stats()
	stats.Leased = l.served.Load()
	return stats
}

// Close first gives back every lease.
func (l *Leases) Close() error {
	l.loops.Stop()
	l.returnAll(context.Background())
	return l.Store.Close()
}
