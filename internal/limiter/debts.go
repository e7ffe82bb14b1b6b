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
	// refund is set for a reservation that was settled for less after it had been paid.
	refund *Correction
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

// collect turns the debts that can be paid now into payments, up to a round's worth.
func (d *debts) collect(now time.Time, payable func(Scope) bool) {
	room := paymentsPerRound - len(d.due(payable))
	for i := range d.stripes {
		stripe := &d.stripes[i]
		stripe.mu.Lock()
		for id, owed := range stripe.owed {
			if room <= 0 {
				break
			}
			if !payable(owed.scope) {
				continue
			}
			if delete(stripe.owed, id); owed.claim.Cost != 0 {
				d.unconfirmed, room = append(d.unconfirmed, owed.payment(now)), room-1
			}
		}
		stripe.mu.Unlock()
	}
}

func (d *debts) due(payable func(Scope) bool) (checks []*Check) {
	for i := range d.unconfirmed {
		if check := &d.unconfirmed[i].Check; payable(check.Scope) {
			checks = append(checks, check)
		}
	}
	return checks
}

func (d *debt) payment(now time.Time) payment {
	claim := d.claim
	// What was admitted is charged whether or not it fits.
	claim.Role, claim.Rule.Limit = Fill, maxUsed
	p := payment{
		Check: Check{Scope: d.scope, Once: &Once{ID: d.scope.ID("payment", rand.Text()), TTL: paymentMemory}},
		void:  now.Add(min(d.ends.Sub(now), paymentMemory)),
	}
	if claim.Cost < 0 {
		// Only a ticket can refund, so the payment takes one, which is settled once however often it is sent.
		p.Hold = &Hold{ID: d.scope.ID("refund", rand.Text()), TTL: paymentMemory}
		p.refund = &Correction{Claim: claim, Mark: claim.Rule.Calendar.End(now).UnixMicro()}
		claim.Cost = 0
	}
	p.Claims = []Claim{claim}
	return p
}

// catchUp charges Redis with the debts. It is safe to call while Redis, or a shard of it, is down.
func (o *outage) catchUp(ctx context.Context, shared *Redis, now time.Time) {
	if !shared.anyHealthy() {
		return // spares the checks a walk through every debt, under their locks
	}
	d := &o.debts
	d.collect(now, shared.healthyFor)
	d.unconfirmed = slices.DeleteFunc(d.unconfirmed, func(p payment) bool { return !now.Before(p.void) })
	_ = shared.Decide(ctx, d.due(shared.healthyFor)...) // shows as undecided checks
	d.unconfirmed = slices.DeleteFunc(d.unconfirmed, func(p payment) bool { return o.confirm(ctx, shared, &p, now) })
}

// confirm reports whether Redis has the whole of a payment.
func (o *outage) confirm(ctx context.Context, shared *Redis, p *payment, now time.Time) bool {
	if !p.Result.decided {
		return false
	}
	if p.refund != nil {
		_, err := shared.Settle(ctx, Ticket{p.Scope, p.Hold.ID}, []Correction{*p.refund})
		return err == nil
	}
	// The next outage starts from a remainder that has this usage in it.
	o.learn(&p.Check, now)
	_ = o.memory.Reset(ctx, p.Scope, []ID{p.Claims[0].Counter}) // never fails
	return true
}
