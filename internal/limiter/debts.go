package limiter

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	catchUpInterval = 250 * time.Millisecond
	// paymentsPerRound leaves most of a recovering Redis to the checks.
	paymentsPerRound = 5000
	maxDebtsInStripe = 2 * fallbackEntries / memoryShards
	// paymentMemory is how long Redis knows a payment, and so how long one may safely be sent again.
	paymentMemory = time.Hour
)

// debts is calendar usage that was admitted without Redis, and is still to be charged there.
type debts struct {
	stripes [memoryShards]debtStripe
	// unconfirmed may or may not have been charged. Only catchUp touches it.
	unconfirmed []payment
}

type debtStripe struct {
	mu   sync.Mutex
	owed map[ID]debt
}

type debt struct {
	scope Scope
	claim Claim
	// ends is the end of the cycle that was used.
	ends time.Time
}

// payment carries an idempotency record, so sending it again charges nothing more.
type payment struct {
	Check
	void time.Time
}

// add takes a negative cost for a refund.
func (d *debts) add(scope Scope, claim *Claim, ends time.Time) {
	stripe := &d.stripes[claim.Counter[0]]
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	if stripe.owed == nil {
		stripe.owed = map[ID]debt{}
	}
	earlier, found := stripe.owed[claim.Counter]
	next := debt{scope, *claim, ends}
	// Two estimates of one cycle's end differ by a call's latency, and two cycles' ends by about a day or more.
	if ends.Sub(earlier.ends).Abs() < time.Hour {
		next.claim.Cost = min(next.claim.Cost+earlier.claim.Cost, maxUsed)
	}
	if found || len(stripe.owed) < maxDebtsInStripe {
		stripe.owed[claim.Counter] = next
	}
}

func (d *debts) forgive(counters []ID) {
	for _, id := range counters {
		stripe := &d.stripes[id[0]]
		stripe.mu.Lock()
		delete(stripe.owed, id)
		stripe.mu.Unlock()
	}
}

// collect turns debts into payments, up to a round's worth.
func (d *debts) collect(now time.Time) {
	for i := range d.stripes {
		stripe := &d.stripes[i]
		stripe.mu.Lock()
		for id, owed := range stripe.owed {
			if len(d.unconfirmed) >= paymentsPerRound {
				break
			}
			if delete(stripe.owed, id); owed.claim.Cost > 0 {
				d.unconfirmed = append(d.unconfirmed, owed.payment(now))
			}
		}
		stripe.mu.Unlock()
	}
}

func (d *debt) payment(now time.Time) payment {
	claim := d.claim
	// What was admitted is charged whether or not it fits.
	claim.Role, claim.Rule.Limit = Fill, maxUsed
	once := &Once{ID: d.scope.ID("payment", rand.Text()), TTL: paymentMemory}
	return payment{
		Check: Check{Scope: d.scope, Claims: []Claim{claim}, Once: once},
		void:  now.Add(min(d.ends.Sub(now), paymentMemory)),
	}
}

// catchUp charges Redis with the debts. It is safe to call while Redis is down.
func (o *outage) catchUp(ctx context.Context, shared *Redis, now time.Time) {
	d := &o.debts
	if !shared.Healthy() {
		return
	}
	d.collect(now)
	d.unconfirmed = slices.DeleteFunc(d.unconfirmed, func(p payment) bool { return !now.Before(p.void) })
	checks := make([]*Check, len(d.unconfirmed))
	for i := range d.unconfirmed {
		checks[i] = &d.unconfirmed[i].Check
	}
	_ = shared.Decide(ctx, checks...) // shows as undecided checks
	d.unconfirmed = slices.DeleteFunc(d.unconfirmed, func(p payment) bool {
		if p.Result.decided {
			// The next outage starts from a remainder that has this usage in it.
			o.learn(&p.Check, now)
			_ = o.memory.Reset(ctx, p.Scope, []ID{p.Claims[0].Counter}) // never fails
		}
		return p.Result.decided
	})
}
