// Package limiter is the vocabulary in which checks are put to a counter store. It does no work itself:
//
//   - algorithm has the arithmetic of each kind of limit, in Go and in Lua;
//   - memstore keeps counters in the process, and redisstore in Redis, through redisconn;
//   - local wraps a Redis store in what a node can answer without asking it.
package limiter

import (
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Check is a set of claims that are all charged or all left alone. A Store fills in Result or Err.
type Check struct {
	Owner Owner
	// Claims must name distinct counters.
	Claims []Claim
	DryRun bool
	// Witnessed makes a DryRun count toward bans and queues, because it is one part of a real check.
	Witnessed bool
	// Ticket is stored if the check is charged. It must be set if a claim's algorithm TakesTicket.
	Ticket      *Ticket
	Idempotency *Idempotency
	OnFailure   FailurePolicy
	// SkipRedis applies OnFailure without calling Redis, because this request has waited for it in vain once already.
	SkipRedis bool

	Result Result
	// Err says why the check has no Result. A rejection is a Result.
	Err error
}

// Claim is what one check asks of one counter. It is stored in tickets, as JSON.
type Claim struct {
	Counter ID             `json:"counter,omitzero"`
	Scope   Scope          `json:"scope,omitzero"`
	Rule    algorithm.Rule `json:"rule"`
	// Cost 0 is decided as cost 1 and charges nothing.
	Cost int64 `json:"cost"`
	Role Role  `json:"role,omitzero"`
	// Other is the wallet of a rule with Credits, the counter that a ban guards, or the visitor of a waiting room.
	Other ID `json:"other,omitzero"`
}

// Role is the part that a claim plays in its check.
type Role uint8

// The roles.
const (
	// Enforce can reject or delay the check.
	Enforce Role = iota
	// Shadow is decided like Enforce but holds nothing back. It is charged only if it passes too.
	Shadow
	// Fill always passes, and fills its counter no further than its capacity. It is for a check that a
	// rule counts but does not limit.
	Fill
	// Force always passes, and is charged in full. It is for usage that has happened already.
	Force
)

// Never stands for the need and the delay of a claim that is too large ever to pass.
const Never = -1

// Need is how much room the counter must have for the claim to pass: 0 if it passes anyway, or Never.
func (c *Claim) Need() int64 {
	switch need := max(c.Cost, 1); {
	case c.Role == Fill, c.Role == Force:
		return 0
	case need <= c.Rule.MaxCost() && need <= algorithm.MaxAmount:
		return need
	}
	return Never
}

// MaxUsage is the usage beyond which the claim is not charged.
func (c *Claim) MaxUsage() int64 {
	if c.Role == Fill {
		return c.Rule.Capacity()
	}
	return algorithm.MaxUsed
}

// Remaining is all that the counter has room for.
func (c *Claim) Remaining(verdict *Verdict) int64 {
	if verdict.Detail != nil && c.Rule.Billed {
		return verdict.Detail.Funds().Room(&c.Rule)
	}
	return c.Rule.Remaining(verdict.Used)
}

// Leaves reports whether a reset of the claim is for its visitor alone.
func (c *Claim) Leaves() bool { return c.Rule.Traits().HasVisitors && c.Other != ID{} }

// IsRecord reports whether the claim has no rule, and only names an idempotency record for a reset.
func (c *Claim) IsRecord() bool { return c.Rule.Algorithm == 0 }

// FailurePolicy says how a check is decided while Redis does not answer.
type FailurePolicy uint8

// The policies.
const (
	// Share has each node enforce its part of the limit.
	Share FailurePolicy = iota
	// Allow passes every cost that could ever pass.
	Allow
	// Deny leaves a check that has an enforced claim with the error ErrUnavailable.
	Deny
)

// Ticket records what an allowed check was charged, so that it can be corrected and its slots freed.
type Ticket struct {
	ID ID
	// TTL is how long it can be settled.
	TTL time.Duration
	// Memo is the caller's own, and is kept with the ticket.
	Memo []byte
	// SpansOwners must be set if settling or renewing may touch a TenantScope counter.
	SpansOwners bool
	// Charges is filled in by Store.Ticket, with one entry for each claim of the check.
	Charges []algorithm.Charge
}

// NotCharged is the Amount in a ticket for a shadow claim that did not pass.
const NotCharged = -1

// Idempotency makes an allowed check repeatable, for TTL, without a second charge.
type Idempotency struct {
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
	// Replay is not nil if this is the answer to an earlier check with the same Idempotency.ID.
	Replay []byte
	// Degraded says that this node decided alone, because Redis did not answer.
	Degraded bool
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
	// Detail is set for a rule that HasDetail, unless the check is Degraded.
	Detail *algorithm.Detail
}

// AddDetail also finds out if a cost is more than the next cycle and the owner's credits could meet.
func (v *Verdict) AddDetail(claim *Claim, detail *algorithm.Detail) {
	if v.Detail = detail; claim.Rule.Credits && !v.Allowed && max(claim.Cost, 1) > claim.Rule.Capacity()+detail.Funds().Balance {
		v.Never, v.Delay = true, 0
	}
}

// NewVerdict interprets a counter's figures. Its times are in microseconds.
func NewVerdict(delay, maxWait, used, reset int64) Verdict {
	verdict := Verdict{Allowed: delay != Never && delay <= maxWait, Never: delay == Never, Used: used}
	if delay > maxWait {
		delay -= maxWait
	}
	verdict.Delay, verdict.Reset = time.Duration(max(delay, 0))*time.Microsecond, time.Duration(reset)*time.Microsecond
	return verdict
}
