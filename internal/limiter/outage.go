package limiter

import (
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// fallbackEntries is smaller than the embedded store's cap: an outage must not also exhaust memory.
	fallbackEntries = 500_000
	maxKnownQuotas  = 200_000
	// shareRetry is advised for a cost that fits the limit but not this node's share of it.
	shareRetry = time.Second
)

// outage decides the checks that Redis did not.
type outage struct {
	memory *Memory
	// known has what Redis last said of each calendar counter.
	known *otter.Cache[ID, reading]
	debts debts
}

type reading struct {
	used int64
	ends time.Time
}

func newOutage(now func() time.Time) *outage {
	return &outage{
		memory: NewMemory(MemoryConfig{Now: now, MaxEntries: fallbackEntries}),
		known:  otter.Must(&otter.Options[ID, reading]{MaximumSize: maxKnownQuotas}),
	}
}

// learn takes a check that Redis decided.
func (o *outage) learn(check *Check, now time.Time) {
	if check.Result.Replay != nil {
		return
	}
	for i := range check.Claims {
		if claim := &check.Claims[i]; claim.Rule.Algorithm == CalendarWindow {
			verdict := &check.Result.Verdicts[i]
			o.known.Set(claim.Counter, reading{verdict.Used, now.Add(verdict.Reset)})
		}
	}
}

func (o *outage) decide(check *Check, nodes int64, now time.Time) {
	local := *check
	local.Claims = slices.Clone(check.Claims)
	refused := check.OnFailure == Deny && slices.ContainsFunc(check.Claims, func(c Claim) bool { return c.Role == Enforce })
	local.DryRun = check.DryRun || refused
	for i := range local.Claims {
		o.adapt(&local.Claims[i], check.OnFailure, nodes, now)
	}
	o.memory.decide(&local)
	check.Result = local.Result
	check.Result.Degraded = true
	if refused {
		check.Result = Result{Degraded: true, Unavailable: true}
		return
	}
	if len(check.Result.Verdicts) == len(check.Claims) {
		for i := range check.Claims {
			o.restate(&check.Result.Verdicts[i], &check.Claims[i], &local.Claims[i], now)
		}
	}
	if check.Result.Allowed && check.Result.Replay == nil && !check.DryRun {
		o.owe(check, now)
	}
}

// adapt makes a claim on a shared counter into one on this node's own.
func (o *outage) adapt(claim *Claim, policy FailurePolicy, nodes int64, now time.Time) {
	rule := &claim.Rule
	switch {
	case claim.neverPasses():
	case policy != Share:
		claim.Role = Fill
	case rule.Algorithm == CalendarWindow:
		rule.Limit = ceilDiv(rule.Remaining(o.lastReading(claim, now).used), nodes)
	default:
		rule.Limit, rule.Burst = ceilDiv(rule.Limit, nodes), ceilDiv(rule.Burst, nodes)
	}
}

func (c *Claim) neverPasses() bool { return max(c.Cost, 1) > c.Rule.MaxCost() }

func (o *outage) lastReading(claim *Claim, now time.Time) reading {
	if last, ok := o.known.GetIfPresent(claim.Counter); ok && last.ends.After(now) {
		return last
	}
	return reading{ends: claim.Rule.Calendar.End(now)}
}

// restate puts a verdict on a share in terms of the whole limit, with what is left of the share as
// the room.
func (o *outage) restate(verdict *Verdict, whole, share *Claim, now time.Time) {
	verdict.Used += whole.Rule.Capacity() - share.Rule.Capacity()
	if !verdict.Never || whole.neverPasses() {
		return
	}
	verdict.Never, verdict.Delay = false, shareRetry
	if whole.Rule.Algorithm == CalendarWindow && share.Rule.Limit == 0 {
		verdict.Reset = o.lastReading(whole, now).ends.Sub(now)
		verdict.Delay = verdict.Reset
	}
}

func (o *outage) owe(check *Check, now time.Time) {
	for i := range check.Claims {
		if claim := &check.Claims[i]; claim.Rule.Algorithm == CalendarWindow && check.Result.Verdicts[i].Allowed {
			o.debts.add(check.Scope, claim, o.lastReading(claim, now).ends)
		}
	}
}

// corrected takes the settlement of a ticket that was issued in the outage.
func (o *outage) corrected(scope Scope, corrections []Correction, now time.Time) {
	for i := range corrections {
		claim := &corrections[i].Claim
		// A refund goes only into the cycle that was charged, whose end is its mark.
		if claim.Rule.Algorithm == CalendarWindow && (claim.Cost > 0 || now.UnixMicro() < corrections[i].Mark) {
			o.debts.add(scope, claim, o.lastReading(claim, now).ends)
		}
	}
}

func (o *outage) forget(counters []ID) {
	for _, id := range counters {
		o.known.Invalidate(id)
	}
	o.debts.forgive(counters)
}

func (o *outage) close() error {
	o.known.StopAllGoroutines()
	return o.memory.Close()
}
