package local

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	paymentInterval = 250 * time.Millisecond
	// paymentsPerRound leaves most of a recovering Redis to the checks.
	paymentsPerRound = 5000
	maxDebtsInStripe = 2 * fallbackEntries / stripes
	// paymentMemory is how long Redis knows that a debt was paid, and so how long it may safely be sent again.
	paymentMemory = time.Hour
)

// Debt is usage of a durable counter that was admitted without Redis, and is still to be charged there.
type Debt struct {
	Owner limiter.Owner
	// Claim.Cost is negative for a reservation that was settled for less after it had been paid.
	Claim limiter.Claim
	// ID is its idempotency key, so sending it again charges nothing more.
	ID limiter.ID
	// Expires is the end of the cycle that was used or, if sooner, when Redis may have forgotten the ID.
	Expires time.Time
}

type debts struct {
	stripes [stripes]struct {
		sync.Mutex
		owed map[limiter.ID]Debt
	}
	// sent may or may not have been charged. Only payDebts touches it.
	sent []Debt
}

// owe adds a claim to the debts, if its counter is durable.
func (f *Fallback) owe(owner limiter.Owner, claim *limiter.Claim) {
	if claim.Rule.Traits().Durable {
		_, ends := f.lastKnown(claim)
		f.debts.add(Debt{Owner: owner.In(claim.Scope), Claim: limiter.Claim{Counter: claim.Counter, Rule: claim.Rule, Cost: claim.Cost, Other: claim.Other}, Expires: ends})
	}
}

func (d *debts) add(debt Debt) {
	id := debt.Claim.Counter
	stripe := &d.stripes[id[0]]
	stripe.Lock()
	defer stripe.Unlock()
	if stripe.owed == nil {
		stripe.owed = map[limiter.ID]Debt{}
	}
	earlier, found := stripe.owed[id]
	// Two estimates of one cycle's end differ by a call's latency, and two cycles' ends by about a day or more.
	if debt.Expires.Sub(earlier.Expires).Abs() < time.Hour {
		debt.Claim.Cost = min(debt.Claim.Cost+earlier.Claim.Cost, algorithm.MaxUsed)
	}
	if found || len(stripe.owed) < maxDebtsInStripe {
		stripe.owed[id] = debt
	}
}

func (d *debts) forgive(id limiter.ID) {
	stripe := &d.stripes[id[0]]
	stripe.Lock()
	defer stripe.Unlock()
	delete(stripe.owed, id)
}

// take removes up to most of the debts that can be paid, and gives each its ID.
func (d *debts) take(most int, payable func(limiter.Owner) bool) (taken []Debt) {
	for i := range d.stripes {
		stripe := &d.stripes[i]
		stripe.Lock()
		// In an outage, this spares the checks a walk through every debt, under their lock. A map's order
		// is random, so later rounds find the rest.
		patience := 16
		for id, debt := range stripe.owed {
			if len(taken) >= most || patience == 0 {
				break
			}
			if !payable(debt.Owner) {
				patience--
				continue
			}
			delete(stripe.owed, id)
			debt.ID = debt.Owner.ID("payment", rand.Text())
			taken = append(taken, debt)
		}
		stripe.Unlock()
	}
	return taken
}

// payDebts is safe to call while Redis, or a shard of it, is down.
func (f *Fallback) payDebts(ctx context.Context) {
	var due, stuck []Debt
	for _, debt := range f.debts.sent {
		if f.reaches(debt.Owner) {
			due = append(due, debt)
		} else {
			stuck = append(stuck, debt)
		}
	}
	for _, debt := range f.debts.take(paymentsPerRound-len(due), f.reaches) {
		if forgotten := f.now().Add(paymentMemory); forgotten.Before(debt.Expires) {
			debt.Expires = forgotten
		}
		due = append(due, debt)
	}
	f.debts.sent = slices.Concat(stuck, f.Pay(ctx, due, paymentMemory))
}

// Pay charges debts to the store, which remembers their IDs for memory. It returns those to try again.
func (f *Fallback) Pay(ctx context.Context, debts []Debt, memory time.Duration) (unpaid []Debt) {
	debts = slices.DeleteFunc(slices.Clone(debts), func(debt Debt) bool { return debt.Claim.Cost == 0 || !f.now().Before(debt.Expires) })
	checks := make([]*limiter.Check, len(debts))
	for i := range debts {
		checks[i] = debts[i].payment(memory)
	}
	f.Store.Decide(ctx, checks...)
	for i, check := range checks {
		switch claim := debts[i].Claim; {
		case check.Err != nil:
		case claim.Cost < 0:
			refund := []limiter.Correction{{Claim: claim, Mark: claim.Rule.Calendar.End(f.now()).UnixMicro()}}
			_, check.Err = f.Store.Settle(ctx, limiter.Settlement{Owner: check.Owner, Ticket: check.Ticket.ID, Corrections: refund})
		default:
			// The next outage starts from a remainder that has this usage in it.
			f.learn(check)
			f.resetOwn(ctx, check.Owner, check.Claims)
		}
		if check.Err != nil {
			unpaid = append(unpaid, debts[i])
		}
	}
	return unpaid
}

func (d *Debt) payment(memory time.Duration) *limiter.Check {
	claim := d.Claim
	// What was admitted is charged whether or not it fits.
	claim.Role, claim.Cost = limiter.Force, max(claim.Cost, 0)
	check := &limiter.Check{Owner: d.Owner, Claims: []limiter.Claim{claim}, Idempotency: &limiter.Idempotency{ID: d.ID, TTL: memory}}
	if d.Claim.Cost < 0 {
		// Only a ticket can refund, so the payment takes one, which is settled once however often it is sent.
		check.Ticket = &limiter.Ticket{ID: d.Owner.ID("refund", string(d.ID[:])), TTL: memory}
	}
	return check
}

// HandOverDebts is for a node that stops. It pays what it can, and returns the rest for another node to Pay.
func (f *Fallback) HandOverDebts(ctx context.Context) []Debt {
	f.loops.Stop()
	f.payDebts(ctx)
	return append(f.debts.take(math.MaxInt, func(limiter.Owner) bool { return true }), f.debts.sent...)
}
