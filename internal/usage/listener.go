package usage

import (
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

// Decided counts a check. It allocates nothing while traffic is steady.
func (m *meters) Decided(o *quota.Outcome) {
	stripe := m.lock(o.KeyID)
	defer stripe.Unlock()
	counted := stripe.linesOf(o.Holder, o.At)
	countCheck(counted.at("", ""), o)
	if o.Decision.Allowed && !o.Exempt {
		counted.chargeCheck(o.Request.Cost, o.Request.Units)
	}
	for i := range o.Verdicts {
		applied := &o.Applied[i]
		countRule(counted.at(applied.Name, ""), o, i)
		counted.charge(applied.Name, applied.Unit, o.Charged(i))
	}
	for _, rule := range o.Decision.Skipped {
		counted.at(rule, "")[skipped]++
	}
}

// Settled corrects the amounts of a check, at that check's time.
func (m *meters) Settled(a *quota.Adjustment) {
	stripe := m.lock(a.KeyID)
	defer stripe.Unlock()
	counted := stripe.linesOf(&a.Holder, a.At)
	counted.chargeCheck(a.Cost, a.Units)
	for _, rule := range a.Rules {
		counted.charge(rule.Name, rule.Unit, rule.Difference)
	}
}

func (l *lines) chargeCheck(cost int64, units map[string]int64) {
	l.charge("", "", cost)
	for unit, amount := range units {
		if unit != "" {
			l.charge("", unit, amount)
		}
	}
}

func countCheck(t *tally, o *quota.Outcome) {
	shadowRefused := false
	for i := range o.Verdicts {
		shadowRefused = shadowRefused || refusedAs(limiter.Shadow, o, i)
	}
	t.count(o.Decision, true, shadowRefused)
	if len(o.Decision.Skipped) > 0 {
		t[skipped]++
	}
}

func countRule(t *tally, o *quota.Outcome, i int) {
	t.count(o.Decision, refusedAs(limiter.Enforce, o, i), refusedAs(limiter.Shadow, o, i))
}

func refusedAs(role limiter.Role, o *quota.Outcome, i int) bool {
	return !o.Verdicts[i].Allowed && o.Claims[i].Role == role
}

// count adds one check. A rejection is counted under its reason only if toBlame: a rule that allowed the check saw
// it, but did not reject it.
func (t *tally) count(d *quota.Decision, toBlame, shadowRefused bool) {
	t[checks]++
	if d.Degraded {
		t[degraded]++
	}
	switch {
	case d.Allowed:
		t[allowed]++
		if shadowRefused {
			t[wouldReject]++
		}
	case toBlame:
		t[figureOfReason[d.Reason]]++
	}
}

var figureOfReason = map[quota.Reason]int{
	quota.RateLimited: rateLimited, quota.CostExceedsLimit: costExceedsLimit, quota.Denied: denied, quota.Disabled: denied,
	quota.StoreUnavailable: storeUnavailable, quota.Banned: banned, quota.CircuitOpen: circuitOpen, quota.Queued: queued,
	quota.QueueFull: queued, quota.HandoffFailed: handoffFailed,
}
