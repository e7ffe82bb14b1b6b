package limiter

import "math"

// warmUp paces checks, three times slower when cold. Over the first half of the warm-up's worth of
// tokens the interval falls in a straight line to the steady one; idle time undoes that one for one.
// Each check waits out the cost of the one before it.
//
// The curve needs floats. The operations are in the script's order, and the float64 conversions
// keep the compiler from fusing them, so the two agree to the bit.
type warmUp struct {
	lifetime
	// backlog is the time from the last write until the next check may go.
	backlog float64
	// warmth is the use so far, as time at the steady rate, up to the rule's Warmup.
	warmth float64
	// limit is the one that backlog was worked out at.
	limit float64
}

func (w *warmUp) level(now int64, rule *Rule) (backlog, warmth float64) {
	backlog, warmth = w.backlog, min(w.warmth, float64(rule.Warmup.Microseconds()))
	if limit := float64(rule.Limit); limit > w.limit {
		backlog = backlog * w.limit / limit
	}
	idle := float64(now-w.at) - backlog
	if idle < 0 {
		return -idle, warmth
	}
	return 0, max(warmth-idle, 0)
}

// roundUp ignores a nanosecond of float error, which must not turn into a microsecond's wait.
func roundUp(micros float64) int64 { return int64(math.Ceil(min(micros, forever) - 0.001)) }

func steadyTime(amount int64, rule *Rule) float64 {
	return float64(amount) * float64(rule.Period.Microseconds()) / float64(rule.Limit)
}

func (w *warmUp) delay(now int64, rule *Rule, _ int64) int64 {
	backlog, _ := w.level(now, rule)
	return roundUp(backlog)
}

func (w *warmUp) report(now int64, rule *Rule) (used, reset int64) {
	reset = w.delay(now, rule, 1)
	return min(reset, 1), reset
}

func (w *warmUp) charge(now int64, claim *Claim, _ ID) Charge {
	rule := &claim.Rule
	backlog, warmth := w.level(now, rule)
	amount := claim.chargeable(min(roundUp(backlog), 1))
	if amount == 0 {
		return Charge{}
	}
	warmup, steady := float64(rule.Warmup.Microseconds()), steadyTime(amount, rule)
	before := max(float64(warmup/2)-warmth, 0)
	after := max(before-steady, 0)
	backlog = backlog + steady + 2*(float64(before*before)-float64(after*after))/warmup
	w.write(now, rule, backlog, min(warmth+steady, warmup))
	return Charge{Amount: amount, Mark: now + roundUp(backlog)}
}

func (w *warmUp) refund(now int64, rule *Rule, amount, mark int64, _ ID) {
	if rule.Limit == 0 {
		return // nothing was charged, and there is no interval to divide by
	}
	backlog, warmth := w.level(now, rule)
	owed := min(steadyTime(amount, rule), float64(max(mark-now, 0)))
	w.write(now, rule, max(backlog-owed, 0), warmth)
}

func (w *warmUp) write(now int64, rule *Rule, backlog, warmth float64) {
	w.backlog, w.warmth, w.limit = backlog, warmth, float64(rule.Limit)
	// Charges too small to round up must still be kept, so that those of one instant add up.
	w.at, w.expires = now, now+max(roundUp(backlog+warmth), 1)
}
