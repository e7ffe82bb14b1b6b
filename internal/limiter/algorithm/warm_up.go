package algorithm

import (
	_ "embed"
	"math"
	"time"
)

// WarmUp is the Kind of a rate that starts slow.
const WarmUp Kind = 2

//go:embed warm_up.lua
var warmUpLua string

var warmUp = Algorithm{
	Name: "warm_up", Kind: WarmUp, Needs: []string{"period", "warmup", "max_wait"}, Takes: []string{"unit"},
	RefundsInPart: true, Lua: warmUpLua, NewCounter: func(*Rule) Counter { return &pacer{} },
	LuaSettings: func(rule *Rule, _ time.Time) (_, _ int64) { return rule.Warmup.Microseconds(), patience(rule) },
	capacity:    func(*Rule) int64 { return 1 },
	borrows:     func(*Rule) bool { return true },
	memory:      func(rule *Rule) time.Duration { return rule.Warmup + rule.MaxWait },
}

// patience is the longest backlog that turns no check away. A rule that can queue a check for a whole cold
// interval warms up without help, so for it that is any backlog.
func patience(rule *Rule) int64 {
	if float64(rule.MaxWait)*float64(rule.Limit) >= 3*float64(rule.Period) {
		return Forever
	}
	return rule.MaxWait.Microseconds()
}

// grace is how long after a backlog has run out the counter starts to cool. A caller who is turned away
// comes back a little late, and rejections leave no trace, so that pause would look like idleness and undo
// the warming. The pause is shorter than the time for which checks were turned away.
func grace(backlog float64, rule *Rule) float64 {
	return min(max(backlog-float64(patience(rule)), 0), float64(rule.Warmup.Microseconds()))
}

// pacer spaces checks, three times slower when cold. Over the first half of the warm-up's worth of
// tokens the interval falls in a straight line to the steady one; idle time undoes that one for one.
// Each check waits out the cost of the one before it.
//
// The curve needs floats. The operations are in the script's order, and the float64 conversions
// keep the compiler from fusing them, so the two agree to the bit.
type pacer struct {
	Lifetime
	// backlog is the time from the last write until the next check may go.
	backlog float64
	// warmth is the use so far, as time at the steady rate, up to the rule's Warmup.
	warmth float64
	// limit is the one that backlog was worked out at.
	limit float64
}

func (w *pacer) level(now int64, rule *Rule) (backlog, warmth float64) {
	backlog, warmth = w.backlog, min(w.warmth, float64(rule.Warmup.Microseconds()))
	if limit := float64(rule.Limit); limit > w.limit {
		backlog = backlog * w.limit / limit
	}
	idle := float64(now-w.At) - backlog
	if idle < 0 {
		return -idle, warmth
	}
	return 0, max(warmth-max(idle-grace(backlog, rule), 0), 0)
}

// roundUp ignores a nanosecond of float error, which must not turn into a microsecond's wait.
func roundUp(micros float64) int64 { return int64(math.Ceil(min(micros, Forever) - 0.001)) }

func steadyTime(amount int64, rule *Rule) float64 {
	return float64(amount) * float64(rule.Period.Microseconds()) / float64(rule.Limit)
}

func (w *pacer) Delay(now int64, rule *Rule, _ int64) int64 {
	backlog, _ := w.level(now, rule)
	return roundUp(backlog)
}

func (w *pacer) Report(now int64, rule *Rule) (used, reset int64) {
	reset = w.Delay(now, rule, 1)
	return min(reset, 1), reset
}

func (w *pacer) Charge(now int64, rule *Rule, cost Cost) Charge {
	backlog, warmth := w.level(now, rule)
	amount := cost.onTopOf(min(roundUp(backlog), 1))
	if amount == 0 || rule.Limit == 0 {
		return Charge{}
	}
	warmup, steady := float64(rule.Warmup.Microseconds()), steadyTime(amount, rule)
	before := max(float64(warmup/2)-warmth, 0)
	after := max(before-steady, 0)
	backlog = backlog + steady + 2*(float64(before*before)-float64(after*after))/warmup
	w.write(now, rule, backlog, min(warmth+steady, warmup))
	return Charge{Amount: amount, Mark: now + roundUp(backlog)}
}

func (w *pacer) Refund(now int64, rule *Rule, back Charge, _ [16]byte) {
	if rule.Limit == 0 {
		return // nothing was charged, and there is no interval to divide by
	}
	backlog, warmth := w.level(now, rule)
	owed := min(steadyTime(back.Amount, rule), float64(max(back.Mark-now, 0)))
	w.write(now, rule, max(backlog-owed, 0), warmth)
}

func (w *pacer) write(now int64, rule *Rule, backlog, warmth float64) {
	w.backlog, w.warmth, w.limit = backlog, warmth, float64(rule.Limit)
	// Charges too small to round up must still be kept, so that those of one instant add up.
	w.At, w.Expires = now, now+max(roundUp(backlog+warmth+grace(backlog, rule)), 1)
}

func (w *pacer) Fields(c *Codec) { c.floats(&w.backlog, &w.warmth, &w.limit) }
