package limiter

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Every failure of a Store is one of these two, perhaps wrapped with its cause.
var (
	ErrUnavailable = fault.New(fault.Unavailable, "the counter store is unavailable; try again")
	// ErrOverloaded says that the store is up, but this tenant has too much waiting for it. Nothing was sent.
	ErrOverloaded = fault.New(fault.Overloaded, "too many of this tenant's checks are waiting for the counter store; try again")
)

// Store keeps counters.
type Store interface {
	// Decide gives each check its Result or its Err, in order. Each check is one atomic step.
	Decide(ctx context.Context, checks ...*Check)
	// Ticket returns a ticket's Memo and Charges, or nil if it was settled, has expired or never was.
	Ticket(ctx context.Context, owner Owner, id ID) (*Ticket, error)
	// Settle ends a ticket and makes the corrections. It reports false, and does nothing, if the
	// ticket has ended already.
	Settle(ctx context.Context, settlement Settlement) (bool, error)
	// Renew starts the TTL of a ticket's slots again. It reports false, and does nothing, if any of
	// them has ended.
	Renew(ctx context.Context, owner Owner, ticket Ticket, slots []Claim) (bool, error)
	// Amend replaces a ticket's memo. It reports false, and does nothing, unless the ticket is live and has the old one.
	Amend(ctx context.Context, owner Owner, id ID, old, memo []byte) (bool, error)
	// Reset forgets the claims' counters. A ledger starts again from zero, but keeps what it was charged.
	Reset(ctx context.Context, owner Owner, claims []Claim) error
	// Healthy reports whether the store answered when last asked. It does not block.
	Healthy() bool
	Stats() Stats
	Close() error
}

// Settlement ends a ticket.
type Settlement struct {
	Owner       Owner
	Ticket      ID
	Corrections []Correction
	// Late is optional. It is called, on another goroutine, if Settle returned an error but turns out to
	// have taken effect, as it has when only Redis's reply was lost.
	Late func()
}

// Correction changes an earlier charge. Claim.Cost is the difference: a refund if negative.
// Refunding a slot frees it.
type Correction struct {
	Claim Claim
	// Mark is that of the charge, in the ticket.
	Mark int64
}

// Refunds are the corrections that give back all that a check of these claims was charged.
func Refunds(claims []Claim, ticket *Ticket) (corrections []Correction) {
	for i, charge := range ticket.Charges {
		corrections = append(corrections, GiveBack(claims[i], charge.Amount, charge)...)
	}
	return corrections
}

// GiveBack refunds an amount out of a claim's charges, starting with the part that was taken last.
func GiveBack(claim Claim, amount int64, charges ...algorithm.Charge) (corrections []Correction) {
	for _, charge := range slices.Backward(charges) {
		parts := charge.Parts
		if parts == nil {
			parts = []algorithm.Charge{charge}
		}
		for _, part := range slices.Backward(parts) {
			if claim.Cost = -min(amount, part.Amount); claim.Cost < 0 {
				amount, corrections = amount+claim.Cost, append(corrections, Correction{claim, part.Mark})
			}
		}
	}
	return corrections
}

// Stats is what a store has done since it was opened.
type Stats struct {
	// Calls[i] counts the script calls with up to 2^i operations, and more than half as many. No call
	// can carry as many as the last allows.
	Calls      [12]uint64
	Operations uint64
	// Failures counts the calls that Redis did not answer.
	Failures uint64
	// Repeated counts the known rejections that were answered without Redis.
	Repeated uint64
	// Leased counts the checks that were allowed on leases alone.
	Leased uint64
	// Entries is how many counters and tickets are in process now. Evicted counts those dropped for room.
	Entries int64
	Evicted uint64
}
