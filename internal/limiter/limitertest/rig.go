// Package limitertest has what the tests of the stores share. Its own tests are those that the in-process
// store and the Redis store must both pass.
package limitertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	// Patience is the Redis timeout of tests that count exactly, and the longest wait for a condition.
	Patience = 30 * time.Second
	Poll     = 2 * time.Millisecond
	Day      = 24 * time.Hour
)

// Start is a Tuesday, and the start of a minute, an hour, a day and a month.
var Start = time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)

// Clock stands at Start until it is moved.
type Clock struct{ elapsed atomic.Int64 }

func (c *Clock) Now() time.Time          { return Start.Add(time.Duration(c.elapsed.Load())) }
func (c *Clock) At(since time.Duration)  { c.elapsed.Store(int64(since)) }
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func FreshOwner() limiter.Owner { return limiter.NewOwner("tenant", rand.Text()) }

// Rig is a store, an owner that no other test uses, and the clock that the store may have been given.
type Rig struct {
	*Clock
	T       *testing.T
	Store   limiter.Store
	Owner   limiter.Owner
	tickets int
}

func NewRig(t *testing.T, open func(now func() time.Time) limiter.Store) *Rig {
	clock := &Clock{}
	return &Rig{Clock: clock, T: t, Store: open(clock.Now), Owner: FreshOwner()}
}

// RigOn is a rig for a store that keeps its own time.
func RigOn(t *testing.T, store limiter.Store) *Rig {
	return NewRig(t, func(func() time.Time) limiter.Store { return store })
}

// Claim names its counter as a plan does: by the rule's shape and not by its limit.
func (r *Rig) Claim(rule algorithm.Rule, cost int64) limiter.Claim {
	return limiter.Claim{Counter: r.Owner.ID(strconv.Itoa(int(rule.Algorithm)), rule.Period.String()), Rule: rule, Cost: cost}
}

// Check has a ticket if a claim needs one.
func (r *Rig) Check(claims ...limiter.Claim) *limiter.Check {
	check := &limiter.Check{Owner: r.Owner, Claims: claims}
	for _, claim := range claims {
		if claim.Rule.Traits().TakesTicket {
			check.Ticket = r.NewTicket()
		}
	}
	return check
}

func (r *Rig) NewTicket() *limiter.Ticket {
	r.tickets++
	return &limiter.Ticket{ID: r.Owner.ID("ticket", strconv.Itoa(r.tickets)), TTL: time.Hour, Memo: []byte("memo")}
}

func (r *Rig) Decide(check *limiter.Check) limiter.Result {
	r.T.Helper()
	require.NoError(r.T, DecideAll(r.Store, check))
	return check.Result
}

func (r *Rig) Take(rule algorithm.Rule, cost int64) limiter.Verdict {
	r.T.Helper()
	return r.Decide(r.Check(r.Claim(rule, cost))).Verdicts[0]
}

func (r *Rig) Peek(rule algorithm.Rule, cost int64) limiter.Verdict {
	r.T.Helper()
	check := r.Check(r.Claim(rule, cost))
	check.DryRun = true
	return r.Decide(check).Verdicts[0]
}

// TakeAtOnce decides checks of cost 1 together, and returns the verdicts of those that pass.
func (r *Rig) TakeAtOnce(rule algorithm.Rule, count int) (passed []limiter.Verdict) {
	r.T.Helper()
	checks, claim := make([]*limiter.Check, count), r.Claim(rule, 1)
	for i := range checks {
		checks[i] = r.Check(claim)
	}
	require.NoError(r.T, DecideAll(r.Store, checks...))
	for _, check := range checks {
		if check.Result.Allowed {
			passed = append(passed, check.Result.Verdicts[0])
		}
	}
	return passed
}

// Reservation is an allowed check of one claim, with its ticket.
type Reservation struct {
	Ticket limiter.ID
	Claim  limiter.Claim
	Charge algorithm.Charge
}

func (r *Rig) Reserve(rule algorithm.Rule, cost int64) Reservation {
	r.T.Helper()
	check := r.Check(r.Claim(rule, cost))
	check.Ticket = r.NewTicket()
	require.True(r.T, r.Decide(check).Allowed)
	return Reservation{check.Ticket.ID, check.Claims[0], r.Ticket(check.Ticket.ID).Charges[0]}
}

func (r *Rig) Ticket(id limiter.ID) *limiter.Ticket {
	r.T.Helper()
	ticket, err := r.Store.Ticket(r.T.Context(), r.Owner, id)
	require.NoError(r.T, err)
	return ticket
}

// Settlement corrects a reservation to its real cost.
func (r *Rig) Settlement(held Reservation, realCost int64) limiter.Settlement {
	held.Claim.Cost = realCost - held.Charge.Amount
	return limiter.Settlement{Owner: r.Owner, Ticket: held.Ticket, Corrections: []limiter.Correction{{Claim: held.Claim, Mark: held.Charge.Mark}}}
}

func (r *Rig) Settle(held Reservation, realCost int64) bool {
	r.T.Helper()
	done, err := r.Store.Settle(r.T.Context(), r.Settlement(held, realCost))
	require.NoError(r.T, err)
	return done
}

func (r *Rig) Renew(held Reservation) bool {
	r.T.Helper()
	done, err := r.Store.Renew(r.T.Context(), r.Owner, limiter.Ticket{ID: held.Ticket}, []limiter.Claim{held.Claim})
	require.NoError(r.T, err)
	return done
}

// DecideAll returns the first error among the checks.
func DecideAll(store limiter.Store, checks ...*limiter.Check) (err error) {
	store.Decide(context.Background(), checks...)
	for _, check := range checks {
		err = cmp.Or(err, check.Err)
	}
	return err
}

// FillWithEveryKind makes the same counters and records each time, so that a test can compare them with
// those that an earlier release made.
func (r *Rig) FillWithEveryKind() {
	rules := EveryAlgorithm(5)
	for _, name := range []string{"bucket", "fixed window", "calendar", "sliding window", "sliding log", "concurrency"} {
		r.Reserve(rules[name], 1)
		r.Advance(1234567 * time.Microsecond)
		r.Reserve(rules[name], 2)
	}
	r.Take(WarmUpOf(7, time.Minute, time.Second), 1)
	check := r.Check(r.Claim(rules["bucket"], 1), r.Claim(rules["calendar"], 9))
	check.Claims[1].Role, check.Idempotency = limiter.Shadow, &limiter.Idempotency{ID: r.Owner.ID("once"), TTL: time.Hour, Memo: []byte("answer")}
	r.Decide(check)
}
