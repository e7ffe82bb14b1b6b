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
		counted.chargeCheck(o.Request.Cost, o.Request.Units, o.Checks())
	}
	for i := range o.Verdicts {
		applied := &o.Applied[i]
		countRule(counted.at(applied.Name, ""), o, i)
		counted.charge(applied.Name, applied.Unit, o.Charged(i))
	}
	for _, rule := range o.Decision.Skipped {
		counted.at(rule, "")[skipped] += o.Checks()
	}
}

// Settled corrects the amounts of a check, at that check's time.
func (m *meters) Settled(a *quota.Adjustment) {
	stripe := m.lock(a.KeyID)
	defer stripe.Unlock()
	counted := stripe.linesOf(&a.Holder, a.At)
	counted.chargeCheck(a.Cost, a.Units, 1)
	for _, rule := range a.Rules {
		counted.charge(rule.Name, rule.Unit, rule.Difference)
	}
	if a.Checks != 0 {
		counted.uncount(a)
	}
}

// uncount takes back the checks of a lease that were not used.
func (l *lines) uncount(a *quota.Adjustment) {
	passed := tally{checks: a.Checks, allowed: a.Checks}
	l.at("", "").add(&passed)
	for _, rule := range a.Rules {
		l.at(rule.Name, "").add(&passed)
	}
	for _, rule := range a.Skipped {
		l.at(rule, "")[skipped] += a.Checks
	}
	if len(a.Skipped) > 0 {
		l.at("", "")[skipped] += a.Checks
	}
}

func (l *lines) chargeCheck(cost int64, units map[string]int64, times int64) {
	l.charge("", "", cost*times)
	for unit, amount := range units {
		if unit != "" {
			l.charge("", unit, amount*times)
		}
	}
}

func countCheck(t *tally, o *quota.Outcome) {
	shadowRefused := false
	for i := range o.Verdicts {
		shadowRefused = shadowRefused || refusedAs(limiter.Shadow, o, i)
	}
	t.count(o, true, shadowRefused)
	if len(o.Decision.Skipped) > 0 {
		t[skipped] += o.Checks()
	}
}

func countRule(t *tally, o *quota.Outcome, i int) {
	t.count(o, refusedAs(limiter.Enforce, o, i), refusedAs(limiter.Shadow, o, i))
}

func refusedAs(role limiter.Role, o *quota.Outcome, i int) bool {
	return !o.Verdicts[i].Allowed && o.Claims[i].Role == role
}

// count adds an outcome's checks. A rejection is counted under its reason only if toBlame: a rule that allowed the check saw
// it, but did not reject it.
func (t *tally) count(o *quota.Outcome, toBlame, shadowRefused bool) {
	d, n := o.Decision, o.Checks()
	t[checks] += n
	if d.Degraded {
		t[degraded] += n
	}
	switch {
	case d.Allowed:
		t[allowed] += n
		if shadowRefused {
			t[wouldReject] += n
		}
	case toBlame:
		t[figureOfReason[d.Reason]] += n
	}
}

var figureOfReason = map[quota.Reason]int{
	quota.RateLimited: rateLimited, quota.CostExceedsLimit: costExceedsLimit, quota.Denied: denied, quota.Disabled: denied,
	quota.StoreUnavailable: storeUnavailable, quota.Banned: banned, quota.CircuitOpen: circuitOpen, quota.Queued: queued,
	quota.QueueFull: queued, quota.HandoffFailed: handoffFailed,
}
