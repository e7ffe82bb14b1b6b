package client

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Reason says why a check was rejected.
type Reason string

const (
	// RateLimited passes after [Decision.RetryAfter].
	RateLimited Reason = "rate_limited"
	// CostExceedsLimit does not pass by waiting. Under a rule with credits, a grant can make it pass.
	CostExceedsLimit Reason = "cost_exceeds_limit"
	// Denied is on the plan's deny list, or not from one of the key's allowed addresses.
	Denied Reason = "denied"
	// Disabled has a key that is not enabled, or whose owner is suspended.
	Disabled Reason = "disabled"
	// StoreUnavailable is Headgate's own decision when its Redis is down and the plan says deny.
	// It stands even for a client that fails open.
	StoreUnavailable Reason = "store_unavailable"
	// Banned was rejected too often under a rule with a ban, which ends after [Decision.RetryAfter].
	Banned Reason = "banned"
	// CircuitOpen met a breaker that is open, or whose probes are all under way.
	CircuitOpen Reason = "circuit_open"
	// Queued has a place in a waiting room's queue, and keeps it by asking again after [Decision.RetryAfter].
	Queued Reason = "queued"
	// QueueFull found no place in a waiting room's queue.
	QueueFull Reason = "queue_full"
	// HandoffFailed passed the rules, but Kafka did not confirm its record, so it was not allowed.
	// It stands even for a client that fails open. Send it again with the same IdempotencyKey.
	HandoffFailed Reason = "handoff_failed"
	// Undecided is the client's decision under [FailClosed]. [Decision.Failure] has the cause.
	Undecided Reason = "undecided"
)

// BreakerState is how a circuit breaker stands. It is empty for any other rule.
type BreakerState string

const (
	// Closed lets every check through.
	Closed BreakerState = "closed"
	// Open lets none through.
	Open BreakerState = "open"
	// HalfOpen lets only probes through.
	HalfOpen BreakerState = "half_open"
)

// Decision is the answer to a [Check].
type Decision struct {
	Allowed bool   `json:"allowed"`
	Reason  Reason `json:"reason"`
	// Failure is set if Headgate did not decide, and the client failed open or closed in its place.
	// It is a [*Problem] if Headgate answered that it is overloaded or the tenant is at a ceiling.
	Failure error `json:"-"`

	Plan  string `json:"plan"`
	Owner string `json:"owner"`
	// Rule is the one that Limit, Remaining and Reset describe. They mean nothing if it is empty,
	// or is a breaker or a waiting room.
	Rule      string `json:"rule"`
	Limit     int64  `json:"limit"`
	Remaining int64  `json:"remaining"`
	// Reset is the time until the rule's counter is whole again.
	Reset time.Duration `json:"-"`
	// RetryAfter is when a RateLimited check would pass, a ban or a breaker may end, or a Queued visitor should ask again.
	RetryAfter time.Duration `json:"-"`
	// Wait is how long an allowed request is queued.
	Wait time.Duration `json:"-"`
	// Position is 1 for the Queued visitor who is next, and 0 before the room opens.
	Position int64 `json:"position,omitzero"`
	// EstimatedWait is that visitor's wait, if everyone stays for the rule's ttl.
	EstimatedWait time.Duration `json:"-"`
	// Message is the rejecting rule's own text.
	Message string `json:"message"`
	// Rules are those that applied, in plan order.
	Rules []RuleDecision `json:"rules"`
	// Skipped names the rules that matched, but lacked a value for their by or unit.
	Skipped []string `json:"skipped"`

	// Ticket is set if the check took a concurrency slot, passed a breaker or reserved.
	Ticket string `json:"ticket"`
	// SlotTTL is how long the ticket's slots last unless renewed; zero if it has none.
	SlotTTL time.Duration `json:"-"`
	// Degraded means that a node decided without its Redis.
	Degraded bool `json:"degraded"`
	// Replayed means that this is the answer to an earlier check with the same IdempotencyKey.
	Replayed bool `json:"replayed"`
	// Overage means that this check drew on a rule's overage.
	Overage bool `json:"overage,omitzero"`
	// Meta is the key's meta over its owner's, or nil. It is for your app: no middleware sends it to the end user.
	Meta json.RawMessage `json:"meta,omitzero"`
	// Header has Retry-After and the rate-limit headers, to pass on. Those of [Client.Batch] have none.
	Header http.Header `json:"-"`
}

// RuleDecision is how one rule stands after a check.
type RuleDecision struct {
	Name      string        `json:"name"`
	Allowed   bool          `json:"allowed"`
	Limit     int64         `json:"limit"`
	Remaining int64         `json:"remaining"`
	Reset     time.Duration `json:"-"`
	// Shadow rules never reject or delay.
	Shadow bool `json:"shadow"`
	// Credits is the owner's balance, if the rule has credits. Remaining includes it.
	Credits int64 `json:"credits,omitzero"`
	// Overage is how much of this cycle's usage neither the limit nor credits have met.
	Overage int64        `json:"overage,omitzero"`
	State   BreakerState `json:"state,omitzero"`
}

type decisionJSON struct {
	Decision
	// Allowed is nil in JSON that is no decision.
	Allowed         *bool              `json:"allowed"`
	Limit           *int64             `json:"limit"`
	RepeatForMs     int64              `json:"repeat_for_ms"`
	Leasable        bool               `json:"leasable"`
	ResetMs         int64              `json:"reset_ms"`
	RetryAfterMs    int64              `json:"retry_after_ms"`
	WaitMs          int64              `json:"wait_ms"`
	EstimatedWaitMs int64              `json:"estimated_wait_ms"`
	SlotTTLMs       int64              `json:"slot_ttl_ms"`
	Rules           []ruleDecisionJSON `json:"rules"`
}

type ruleDecisionJSON struct {
	RuleDecision
	ResetMs int64 `json:"reset_ms"`
}

// verdict is a Decision, with what the server says only to the client.
type verdict struct {
	Decision
	hasLimit, leasable bool
	repeatFor          time.Duration
}

func (j *decisionJSON) verdict() verdict {
	d := verdict{Decision: j.Decision}
	d.Allowed = *j.Allowed
	d.Reset, d.RetryAfter = milliseconds(j.ResetMs), milliseconds(j.RetryAfterMs)
	d.Wait, d.SlotTTL = milliseconds(j.WaitMs), milliseconds(j.SlotTTLMs)
	d.EstimatedWait = milliseconds(j.EstimatedWaitMs)
	d.leasable, d.repeatFor = j.Leasable, milliseconds(j.RepeatForMs)
	if d.hasLimit = j.Limit != nil; d.hasLimit {
		d.Limit = *j.Limit
	}
	d.Rules = slices.Grow(d.Rules, len(j.Rules))
	for _, rule := range j.Rules {
		rule.Reset = milliseconds(rule.ResetMs)
		d.Rules = append(d.Rules, rule.RuleDecision)
	}
	return d
}

// decision reads the body, since the status cannot tell a decision from a problem: either may be a 403 or a 503.
func (r reply) decision() (verdict, bool) {
	var answer decisionJSON
	if json.Unmarshal(r.body, &answer) != nil || answer.Allowed == nil {
		return verdict{}, false
	}
	decision := answer.verdict()
	decision.Header = limitHeaders(r.header)
	return decision, true
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
