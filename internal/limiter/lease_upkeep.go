package limiter

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	leaseRound = 100 * time.Millisecond
	// A slice is meant to last this many rounds, and goes back two rounds later at the latest.
	roundsInSlice = 6
	sliceLife     = (roundsInSlice + 1) * leaseRound
	// hotChecks is how many checks in one round make a counter worth leasing.
	hotChecks = 3
	// A slice is an ordinary reservation, whose ticket needs to outlast only its return.
	sliceTicketLife = 5 * time.Second
	maxLowCounters  = 1024
)

// upkeep gets and returns a node's slices, many in one call, so that no check waits for one.
type upkeep struct {
	*leases
	shared *Redis
	census *census
	now    func() time.Time
	// freed hears of a scope that has got tokens back.
	freed func(Scope)
	// unreturned are the leftovers that Redis failed to take back.
	unreturned []leftover
}

// request asks for one slice.
type request struct {
	Check
	counter *watched
}

// leftover is an ended slice.
type leftover struct {
	*slice
	counter *watched
}

func (u *upkeep) run(ctx context.Context) {
	rounds := time.NewTicker(leaseRound)
	defer rounds.Stop()
	for {
		select {
		case <-rounds.C:
			u.round(ctx)
		case w := <-u.low:
			u.topUp(ctx, w)
		case <-ctx.Done():
			return
		}
	}
}

func (u *upkeep) round(ctx context.Context) {
	var requests []*request
	now := u.now()
	leftovers := u.retire(func(s *slice) bool {
		s.rounds++
		return s.left == 0 || s.rounds > roundsInSlice+1 || !now.Before(s.until)
	}, func(w *watched) {
		requests = u.appendRequest(requests, w, now)
		w.earlier, w.demand = w.demand, demand{}
	})
	u.giveBack(ctx, leftovers)
	u.acquire(ctx, requests)
}

// returnAll is for a node that stops.
func (u *upkeep) returnAll(ctx context.Context) {
	u.giveBack(ctx, u.retire(func(*slice) bool { return true }, func(*watched) {}))
}

// retire takes out the slices that have ended, and visits each counter that is still in use.
func (u *upkeep) retire(ended func(*slice) bool, visit func(*watched)) (leftovers []leftover) {
	for i := range u.stripes {
		stripe := &u.stripes[i]
		stripe.mu.Lock()
		for id, w := range stripe.counters {
			w.slices = slices.DeleteFunc(w.slices, func(s *slice) bool {
				over := ended(s) && s.lent == 0
				if over && s.left > 0 {
					leftovers, w.seen.Used = append(leftovers, leftover{s, w}), w.seen.Used-s.left
				}
				return over
			})
			if len(w.slices) == 0 && w.demand.checks < hotChecks {
				delete(stripe.counters, id)
			} else {
				visit(w)
			}
		}
		stripe.mu.Unlock()
	}
	return leftovers
}

// topUp serves first, and any other counter that is waiting.
func (u *upkeep) topUp(ctx context.Context, first *watched) {
	var requests []*request
	for w, now := first, u.now(); ; w = <-u.low {
		w.stripe.mu.Lock()
		if w.stripe.counters[w.id] == w {
			requests = u.appendRequest(requests, w, now)
		}
		w.stripe.mu.Unlock()
		if len(u.low) == 0 {
			break
		}
	}
	u.acquire(ctx, requests)
}

// appendRequest needs the counter's lock.
func (u *upkeep) appendRequest(requests []*request, w *watched, now time.Time) []*request {
	size := w.sliceSize(u.census.nodes(), now)
	if size == 0 || w.asking {
		return requests
	}
	w.asking = true
	return append(requests, &request{counter: w, Check: Check{
		Scope: w.scope, Claims: []Claim{{Counter: w.id, Rule: w.rule, Cost: size}},
		Hold: &Hold{ID: w.scope.ID("slice", rand.Text()), TTL: sliceTicketLife},
	}})
}

// sliceSize is 0 if no slice is needed or, near the limit, if it would be for a single check.
func (w *watched) sliceSize(nodes int64, now time.Time) int64 {
	pace := w.demand
	if w.earlier.cost > pace.cost {
		pace = w.earlier
	}
	var held, lasting int64
	for _, s := range w.slices {
		if held += s.left; s.rounds < roundsInSlice && now.Before(s.until) {
			lasting += s.left
		}
	}
	if pace.checks < hotChecks || lasting >= 2*pace.cost || w.seenAt.IsZero() {
		return 0
	}
	size := min(roundsInSlice*pace.cost-lasting, w.rule.Remaining(w.seen.Used)/(4*nodes))
	if w.rule.Algorithm == Bucket {
		// A bucket refills behind a slice, so what nodes hold is how far its burst can be exceeded.
		size = min(size, w.rule.Burst/10/nodes-held)
	}
	if size < 2*ceilDiv(pace.cost, pace.checks) {
		return 0
	}
	return size
}

func (u *upkeep) acquire(ctx context.Context, requests []*request) {
	checks := make([]*Check, len(requests))
	for i, r := range requests {
		checks[i] = &r.Check
	}
	asked := u.now()
	_ = u.shared.Decide(ctx, checks...) // shows as undecided checks
	for _, r := range requests {
		r.caller(asked)
	}
}

// caller counts a slice's life from before Redis was asked, so that it never outlives its window.
func (r *request) caller(asked time.Time) {
	w := r.counter
	w.stripe.mu.Lock()
	defer w.stripe.mu.Unlock()
	if w.asking = false; !r.Result.decided {
		return
	}
	w.seen, w.seenAt = r.Result.Verdicts[0], asked
	life := sliceLife
	if w.rule.Algorithm != Bucket {
		life = min(life, w.seen.Reset)
	}
	if size := r.Claims[0].Cost; r.Result.Allowed {
		w.slices = append(w.slices, &slice{ticket: r.Hold.ID, size: size, left: size, until: asked.Add(life)})
	}
}

// giveBack settles side by side, which lets the batcher share calls. What fails is tried again while its
// ticket lasts. After that the tokens are stranded, which errs on the side of the limit.
func (u *upkeep) giveBack(ctx context.Context, leftovers []leftover) {
	leftovers, u.unreturned = append(leftovers, u.unreturned...), nil
	failures := make([]error, len(leftovers))
	var settling sync.WaitGroup
	for i, l := range leftovers {
		settling.Go(func() { failures[i] = u.refund(ctx, l) })
	}
	settling.Wait()
	for i, l := range leftovers {
		if failures[i] != nil && u.now().Before(l.until.Add(sliceTicketLife)) {
			u.unreturned = append(u.unreturned, l)
		}
	}
}

func (u *upkeep) refund(ctx context.Context, l leftover) error {
	ticket := Ticket{l.counter.scope, l.ticket}
	receipt, err := u.shared.Receipt(ctx, ticket)
	if receipt == nil {
		return err
	}
	defer u.freed(ticket.Scope)
	refund := Correction{Claim{Counter: l.counter.id, Rule: l.counter.rule, Cost: -l.left}, receipt.Charges[0].Mark}
	_, err = u.shared.Settle(ctx, ticket, []Correction{refund})
	return err
}
