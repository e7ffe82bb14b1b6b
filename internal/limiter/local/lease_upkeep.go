package local

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	leaseRound = 100 * time.Millisecond
	// A lease is meant to last this many rounds, and goes back two rounds later at the latest.
	roundsInLease = 6
	leaseLife     = (roundsInLease + 1) * leaseRound
	// hotChecks is how many checks in one round make a counter worth leasing.
	hotChecks = 3
	// A lease is an ordinary reservation, whose ticket needs to outlast only its return.
	leaseTicketLife = 5 * time.Second
	maxLowCounters  = 1024
)

// request asks for one lease.
type request struct {
	limiter.Check
	counter *watched
}

type endedLease struct {
	*lease
	counter *watched
}

// keepUp takes and returns leases, many in one call, so that no check waits for one.
func (l *Leases) keepUp(ctx context.Context) {
	rounds := time.NewTicker(leaseRound)
	defer rounds.Stop()
	for {
		select {
		case <-rounds.C:
			l.round(ctx)
		case w := <-l.low:
			l.topUp(ctx, w)
		case <-ctx.Done():
			return
		}
	}
}

func (l *Leases) round(ctx context.Context) {
	var requests []*request
	now := l.now()
	leftovers := l.retire(func(s *lease) bool {
		s.rounds++
		return s.left == 0 || s.rounds > roundsInLease+1 || !now.Before(s.until)
	}, func(w *watched) {
		requests = l.appendRequest(requests, w, now)
		w.earlier, w.demand = w.demand, demand{}
	})
	l.giveBack(ctx, leftovers)
	l.acquire(ctx, requests)
}

// returnAll is for a node that stops.
func (l *Leases) returnAll(ctx context.Context) {
	l.giveBack(ctx, l.retire(func(*lease) bool { return true }, func(*watched) {}))
}

// retire takes out the leases that have ended, and visits each counter that is still in use.
func (l *Leases) retire(ended func(*lease) bool, visit func(*watched)) (leftovers []endedLease) {
	for i := range l.stripes {
		stripe := &l.stripes[i]
		stripe.mu.Lock()
		for id, w := range stripe.counters {
			w.leases = slices.DeleteFunc(w.leases, func(s *lease) bool {
				over := ended(s) && s.pending == 0
				if over && s.left > 0 {
					leftovers, w.seen.Used = append(leftovers, endedLease{s, w}), w.seen.Used-s.left
				}
				return over
			})
			if len(w.leases) == 0 && w.demand.checks < hotChecks {
				delete(stripe.counters, id)
			} else {
				visit(w)
			}
		}
		stripe.mu.Unlock()
	}
	return leftovers
}

// topUp takes another lease for a counter that is running low, and for any other that is waiting.
func (l *Leases) topUp(ctx context.Context, first *watched) {
	var requests []*request
	for w, now := first, l.now(); ; w = <-l.low {
		w.stripe.mu.Lock()
		if w.stripe.counters[w.id] == w {
			requests = l.appendRequest(requests, w, now)
		}
		w.stripe.mu.Unlock()
		if len(l.low) == 0 {
			break
		}
	}
	l.acquire(ctx, requests)
}

// appendRequest needs the counter's lock.
func (l *Leases) appendRequest(requests []*request, w *watched, now time.Time) []*request {
	size := w.leaseSize(l.nodes(), now)
	if size == 0 || w.asking {
		return requests
	}
	w.asking = true
	return append(requests, &request{counter: w, Check: limiter.Check{
		Owner: w.owner, Claims: []limiter.Claim{{Counter: w.id, Rule: w.rule, Cost: size}},
		Ticket: &limiter.Ticket{ID: w.owner.ID("lease", rand.Text()), TTL: leaseTicketLife},
	}})
}

// leaseSize is 0 if no lease is needed or, near the limit, if it would be for a single check.
func (w *watched) leaseSize(nodes int64, now time.Time) int64 {
	pace := w.demand
	if w.earlier.cost > pace.cost {
		pace = w.earlier
	}
	var held, lasting int64
	for _, s := range w.leases {
		if held += s.left; s.rounds < roundsInLease && now.Before(s.until) {
			lasting += s.left
		}
	}
	if pace.checks < hotChecks || lasting >= 2*pace.cost || w.seenAt.IsZero() {
		return 0
	}
	size := min(roundsInLease*pace.cost-lasting, w.rule.Remaining(w.seen.Used)/(4*nodes))
	if w.rule.Refills() {
		// The counter goes on refilling while a lease is held, so what all nodes hold is how far its burst can be exceeded.
		size = min(size, w.rule.Capacity()/10/nodes-held)
	}
	if size < 2*algorithm.CeilDiv(pace.cost, pace.checks) {
		return 0
	}
	return size
}

func (l *Leases) acquire(ctx context.Context, requests []*request) {
	checks := make([]*limiter.Check, len(requests))
	for i, r := range requests {
		checks[i] = &r.Check
	}
	asked := l.now()
	l.Store.Decide(ctx, checks...)
	for _, r := range requests {
		r.receive(asked)
	}
}

// receive counts a lease's life from before Redis was asked, so that it never outlives its window.
func (r *request) receive(asked time.Time) {
	w := r.counter
	w.stripe.mu.Lock()
	defer w.stripe.mu.Unlock()
	if w.asking = false; r.Err != nil {
		return
	}
	w.seen, w.seenAt = r.Result.Verdicts[0], asked
	life := leaseLife
	if !w.rule.Refills() {
		life = min(life, w.seen.Reset)
	}
	if size := r.Claims[0].Cost; r.Result.Allowed {
		w.leases = append(w.leases, &lease{ticket: r.Ticket.ID, size: size, left: size, until: asked.Add(life)})
	}
}

// giveBack settles side by side, which lets the batcher share calls. What fails is tried again while its
// ticket lasts. After that it stays charged, which errs on the side of the limit.
func (l *Leases) giveBack(ctx context.Context, ended []endedLease) {
	ended, l.unreturned = append(ended, l.unreturned...), nil
	failures := make([]error, len(ended))
	var settling sync.WaitGroup
	for i := range ended {
		settling.Go(func() { failures[i] = l.refund(ctx, ended[i]) })
	}
	settling.Wait()
	for i := range ended {
		if failures[i] != nil && l.now().Before(ended[i].until.Add(leaseTicketLife)) {
			l.unreturned = append(l.unreturned, ended[i])
		}
	}
}

func (l *Leases) refund(ctx context.Context, ended endedLease) error {
	w := ended.counter
	ticket, err := l.Ticket(ctx, w.owner, ended.ticket)
	if ticket != nil {
		ticket.Charges[0].Amount = ended.left
		refund := limiter.Refunds([]limiter.Claim{{Counter: w.id, Rule: w.rule}}, ticket)
		_, err = l.Settle(ctx, limiter.Settlement{Owner: w.owner, Ticket: ended.ticket, Corrections: refund})
	}
	return err
}
