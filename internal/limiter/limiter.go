// Package limiter decides checks against counters, atomically, in process or in Redis.
//
// Each algorithm exists twice, as a Go file here and a Lua file under lua/, and the differential test
// holds the two to the same answers. Both count in whole microseconds and, warm-up's curve aside, in
// integers alone, so rounding never costs or gives a token.
package limiter

import (
	"context"
	"errors"
	"time"
)

// ErrUnavailable reports that the counter store did not answer.
var ErrUnavailable = errors.New("the counter store is unavailable")

// Store keeps counters. A rejection is an answer, not an error.
type Store interface {
	// Decide fills in each check's Result, in order. Each check is one atomic step.
	Decide(ctx context.Context, checks ...*Check) error
	// Receipt returns what a ticket holds, or nil if it was settled, has expired or never was.
	Receipt(ctx context.Context, ticket Ticket) (*Receipt, error)
	// Settle ends a ticket and makes the corrections. It reports false, and does nothing, if the
	// ticket has ended already.
	Settle(ctx context.Context, ticket Ticket, corrections []Correction) (bool, error)
	// Renew starts the TTL of a ticket's slots again. It reports false, and does nothing, if any of
	// them has ended.
	Renew(ctx context.Context, ticket Ticket, slots []Claim) (bool, error)
	// Reset forgets counters.
	Reset(ctx context.Context, scope Scope, counters []ID) error
	// Healthy reports whether the store answered when last asked. It does not block.
	Healthy() bool
	Stats() Stats
	Close() error
}

// Role is the part that a claim plays in its check.
type Role uint8

// The roles. Their numbers are shared with the script.
const (
	// Enforce can reject or delay the check.
	Enforce Role = iota
	// Shadow is decided like Enforce but holds nothing back. It is charged only if it passes too.
	Shadow
	// Fill always passes, and fills its counter no further than its capacity.
	Fill
)

// Claim is what one check asks of one counter.
type Claim struct {
	Counter ID   `json:"counter"`
	Rule    Rule `json:"rule"`
	// Cost 0 is decided as cost 1 and charges nothing.
	Cost int64 `json:"cost"`
	Role Role  `json:"role,omitzero"`
}

// Check is a set of claims that are all charged or all left alone.
type Check struct {
	Scope Scope
	// Claims must name distinct counters.
	Claims []Claim
	DryRun bool
	// Hold must be set if a claim takes a concurrency slot.
	Hold      *Hold
	Once      *Once
	OnFailure FailurePolicy
	// Alone has OnFailure decide at once, for a check that has waited for Redis in vain already.
	Alone bool

	Result Result
}

// FailurePolicy says how a check is decided while Redis does not answer.
type FailurePolicy uint8

// The policies.
const (
	// Share has each node enforce its part of the limit.
	Share FailurePolicy = iota
	// Allow passes every cost that could ever pass.
	Allow
	// Deny refuses every check that a rule is enforced on.
	Deny
)

// Hold asks for a ticket, should the check be allowed.
type Hold struct {
	ID ID
	// TTL is how long the ticket can be settled.
	TTL time.Duration
	// Memo comes back in the Receipt.
	Memo []byte
}

// Once makes an allowed check repeatable without a second charge.
type Once struct {
	ID  ID
	TTL time.Duration
	// Memo comes back as Result.Replay.
	Memo []byte
}

// Result is a store's answer to a Check.
type Result struct {
	Allowed bool
	// Verdicts has one entry for each claim or, in a replay, for each claim of the first check.
	Verdicts []Verdict
	// Replay is the Memo of the earlier check with the same Once.ID, whose answer this is.
	Replay []byte
	// Degraded says that this node decided alone, because Redis did not answer.
	Degraded bool
	// Unavailable says that the check was refused by the Deny policy, and Shed that too many were
	// waiting for Redis to ask it. Either way there are no verdicts.
	Unavailable, Shed bool

	decided bool
}

// Verdict is how one counter stands after a check.
type Verdict struct {
	Allowed bool
	// Never says that no amount of waiting would let this cost through.
	Never bool
	// Used is rounded up, and may be above the rule's capacity.
	Used int64
	// Reset is the time until the counter is whole.
	Reset time.Duration
	// Delay is the time until the claim fits: a wait if it was allowed, else the time to retry after.
	Delay time.Duration
}

// Ticket identifies the Hold of an allowed check.
type Ticket struct {
	Scope Scope
	ID    ID
}

// Receipt is the stored side of a ticket.
type Receipt struct {
	Memo []byte
	// Charges has one entry for each claim of the check.
	Charges []Charge
}

// Charge is what a check took from one counter.
type Charge struct {
	// Amount is NotCharged for a shadow claim that failed.
	Amount int64
	// Mark tells the algorithm where the charge went, so that a refund goes nowhere else.
	Mark int64
}

// NotCharged is the Amount of a claim that had no part in its check's charge.
const NotCharged = -1

// Correction changes an earlier charge. Claim.Cost is the difference: a refund if negative.
// Refunding a concurrency claim frees its slot.
type Correction struct {
	Claim Claim
	Mark  int64
}
