package quota

import (
	"math"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Reason says why a check was rejected.
type Reason string // @name Reason

// The reasons.
const (
	RateLimited      Reason = "rate_limited"
	CostExceedsLimit Reason = "cost_exceeds_limit"
	Denied           Reason = "denied"
	StoreUnavailable Reason = "store_unavailable"
	Disabled         Reason = "disabled"
	Banned           Reason = "banned"
	CircuitOpen      Reason = "circuit_open"
	Queued           Reason = "queued"
	QueueFull        Reason = "queue_full"
	HandoffFailed    Reason = "handoff_failed"
)

// Reasons lists them all.
var Reasons = []Reason{RateLimited, CostExceedsLimit, Denied, StoreUnavailable, Disabled, Banned, CircuitOpen, Queued, QueueFull, HandoffFailed}

// Decision is the answer to a Check.
type Decision struct {
	Allowed bool   `json:"allowed" validate:"required"`
	Reason  Reason `json:"reason,omitzero"`
	// The rule behind the figures: the rejecting one with the longest wait or, when allowed, the
	// enforced one with the least room.
	Rule  string `json:"rule,omitzero"`
	Plan  string `json:"plan" validate:"required"`
	Owner string `json:"owner" validate:"required"`
	// The rule's capacity.
	Limit     *int64 `json:"limit,omitzero" format:"int64"`
	Remaining *int64 `json:"remaining,omitzero" format:"int64"`
	// The time until the rule's counter is whole again.
	ResetMs *int64 `json:"reset_ms,omitzero" format:"int64"`
	// An otherwise idle caller passes then, and not before. For a visitor who is queued, it is when to ask again.
	RetryAfterMs int64 `json:"retry_after_ms,omitzero" format:"int64"`
	// The caller must wait this long before going ahead.
	WaitMs int64 `json:"wait_ms,omitzero" format:"int64"`
	// For a visitor who is queued: 1 is next. Those who come before the room opens have none yet.
	Position int64 `json:"position,omitzero" format:"int64"`
	// For such a visitor: the wait, if everyone stays for the rule's ttl.
	EstimatedWaitMs int64 `json:"estimated_wait_ms,omitzero" format:"int64"`
	// The rejecting rule's own text.
	Message string `json:"message,omitzero"`
	// The rules that applied, in plan order.
	Rules []RuleDecision `json:"rules" validate:"required"`
	// The rules that matched but lacked a value for their by or unit.
	Skipped []string `json:"skipped,omitzero"`
	// For /v1/settle and /v1/renew.
	Ticket string `json:"ticket,omitzero"`
	// The first of the ticket's slots ends after this time, unless it is renewed.
	SlotTTLMs int64 `json:"slot_ttl_ms,omitzero" format:"int64"`
	// The counter store did not answer, and this node decided alone.
	Degraded bool `json:"degraded,omitzero"`
	// This is the answer to an earlier check with the same idempotency_key.
	Replayed bool `json:"replayed,omitzero"`
	// This check drew on a rule's overage.
	Overage bool `json:"overage,omitzero"`
	// The client may refuse the identical check by itself for this long, and then reports those to /v1/rejections.
	RepeatForMs int64 `json:"repeat_for_ms,omitzero" format:"int64"`
	// The client may ask /v1/leases for a lease on this check.
	Leasable bool `json:"leasable,omitzero"`
	// The key's meta over its owner's.
	Meta wire.Raw `json:"meta,omitzero"`

	// policy is the limit of Rule.
	policy *algorithm.Rule
} // @name Decision

// RuleDecision is how one rule stands after a check.
type RuleDecision struct {
	Name      string `json:"name" validate:"required"`
	Allowed   bool   `json:"allowed" validate:"required"`
	Limit     int64  `json:"limit" validate:"required" format:"int64"`
	Remaining int64  `json:"remaining" validate:"required" format:"int64"`
	ResetMs   int64  `json:"reset_ms" validate:"required" format:"int64"`
	Shadow    bool   `json:"shadow,omitzero"`
	Beyond
	// For a breaker.
	State string `json:"state,omitzero" enums:"closed,open,half_open"`
} // @name RuleDecision

// Milliseconds rounds up, as every _ms field does.
func Milliseconds(d time.Duration) int64 { return int64((d + time.Millisecond - 1) / time.Millisecond) }

func (a *attempt) decide() *Decision {
	result, verdicts := &a.work.Result, a.verdicts()
	d := &Decision{
		Meta: a.caller.Meta, Allowed: a.refusal == "" && (result.Allowed || !a.needsStore()), Plan: a.caller.PlanName, Owner: a.caller.Owner,
		Skipped: a.selection.Skipped, Degraded: result.Degraded, Rules: make([]RuleDecision, len(verdicts)),
	}
	for i, verdict := range verdicts {
		claim, applied := &a.selection.Claims[i], &a.selection.Applied[i]
		d.Rules[i] = RuleDecision{
			Name: applied.Name, Allowed: verdict.Allowed, Shadow: applied.Shadow,
			Limit: limitOf(claim), Remaining: claim.Remaining(&verdict), ResetMs: Milliseconds(verdict.Reset), Beyond: beyondOf(claim, &verdict),
			State: breakerState(claim, &verdict),
		}
		d.Overage = d.Overage || d.Allowed && drewOverage(claim, &verdict, a.request.dryRun)
	}
	switch {
	case a.refusal != "":
		d.Reason, d.RetryAfterMs = a.refusal, a.deniedForMs()
	case a.storeUnavailable():
		d.Reason, d.Degraded = StoreUnavailable, true
	case d.Allowed:
		d.allow(a.selection.Claims, verdicts)
		d.Ticket, d.SlotTTLMs = a.ticket, a.slotTTLMs()
	default:
		a.reject(d)
	}
	return d
}

func (d *Decision) allow(claims []limiter.Claim, verdicts []limiter.Verdict) {
	leastRoom := int64(math.MaxInt64)
	for i := range claims {
		if claims[i].Role != limiter.Enforce || claims[i].Rule.Gate != nil {
			continue
		}
		d.WaitMs = max(d.WaitMs, Milliseconds(verdicts[i].Delay))
		if room := roomFor(&claims[i], d.Rules[i].Remaining); room < leastRoom {
			leastRoom = room
			d.lead(i, claims)
		}
	}
}

// roomFor is how many more such claims would pass at once.
func roomFor(claim *limiter.Claim, remaining int64) int64 {
	cost := max(claim.Cost, 1)
	if claim.Rule.Borrow {
		remaining += cost - 1
	}
	return remaining / cost
}

// lead gives the decision one rule's figures. A gate has none that would mean a rate to a client.
func (d *Decision) lead(i int, claims []limiter.Claim) {
	rule := &d.Rules[i]
	if d.Rule = rule.Name; claims[i].Rule.Gate == nil {
		d.Limit, d.Remaining, d.ResetMs, d.policy = &rule.Limit, &rule.Remaining, &rule.ResetMs, &claims[i].Rule
	}
}
