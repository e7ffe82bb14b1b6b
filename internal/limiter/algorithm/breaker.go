package algorithm

import (
	_ "embed"
	"slices"
	"time"
)

// Breaker is the Kind of a circuit breaker. Its Limit is the number of probes, and its TTL how long one may take.
//
// A charge lets a call through, and its refund reports the result: the amount is one of those below. The mark of a
// probe is minus its deadline, and that of any other call is its time.
const Breaker Kind = 13

// The results. A call that failed or was slow adds that to Completed.
const (
	// Abandoned is for a call that was never made, as when another rule has refused it after all.
	Abandoned = 1
	Completed = 2
	Failed    = 1
	Slow      = 2
)

// The states, as the first number of a Breaker's Detail.
const (
	Closed = iota
	Open
	HalfOpen
)

const (
	// breakerCells is how many parts a period has. A result counts until the first of its part is a period old.
	breakerCells = 20
	// WholeShare is a share of 1.
	WholeShare = 1_000_000
)

//go:embed breaker.lua
var breakerLua string

var breaker = Algorithm{
	Name: "breaker", Kind: Breaker, Refusal: "circuit_open", Reports: true, Needs: []string{"period"}, Defaults: Rule{TTL: 30 * time.Second},
	Takes: []string{"ttl", "min_calls", "error_ratio", "slow", "slow_ratio", "open_for", "probes"},
	Lua:   breakerLua, NewCounter: func(*Rule) Counter { return &circuit{} },
	LuaSettings: func(rule *Rule, _ time.Time) (ttl, openFor int64) {
		return rule.TTL.Microseconds(), rule.Gate.OpenFor.Microseconds()
	},
	MoreSettings: func(rule *Rule) []int64 {
		return []int64{rule.Gate.MinCalls, rule.Gate.ErrorShare, rule.Gate.SlowShare}
	},
	ExtraKeys:  func(rule *Rule) int { return 4 + int(rule.Limit)/10 },
	ExtraBytes: func(rule *Rule) (once, _ int) { return 32*breakerCells + 8*int(rule.Limit), 0 },
}

type circuit struct {
	Lifetime
	// openUntil is 0 while the breaker is closed.
	openUntil, closedAt, passed int64
	// probes are the deadlines of those under way.
	probes []int64
	cells  []results
}

type results struct{ since, calls, failed, slow int64 }

func (c *circuit) state(now int64) int64 {
	switch {
	case c.openUntil == 0:
		return Closed
	case now < c.openUntil:
		return Open
	}
	return HalfOpen
}

// probed counts the probes that have passed or are under way.
func (c *circuit) probed(now int64) int64 {
	c.probes = slices.DeleteFunc(c.probes, func(deadline int64) bool { return deadline <= now })
	return c.passed + int64(len(c.probes))
}

// hasProbe also gives one if an edit has lowered the number to those that have passed, since only a result closes it.
func (c *circuit) hasProbe(now int64, rule *Rule) bool {
	return c.state(now) == HalfOpen && (c.probed(now) < rule.Limit || len(c.probes) == 0)
}

func (c *circuit) Delay(now int64, rule *Rule, _ int64) int64 {
	switch state := c.state(now); {
	case state == Open:
		return c.openUntil - now
	case state == HalfOpen && !c.hasProbe(now, rule):
		return second // the probes may report at any moment
	}
	return 0
}

func (c *circuit) Report(now int64, rule *Rule) (used, reset int64) {
	if c.state(now) == Open {
		return rule.Limit, c.openUntil - now
	}
	return c.probed(now), 0
}

func (c *circuit) Charge(now int64, rule *Rule, cost Cost) Charge {
	switch {
	case cost.Amount > 0 && c.state(now) == Closed:
		return Charge{Amount: Abandoned, Mark: now}
	case cost.Amount > 0 && c.hasProbe(now, rule):
		deadline := now + rule.TTL.Microseconds()
		c.probes = append(c.probes, deadline)
		c.keepUntil(deadline + day)
		return Charge{Amount: Abandoned, Mark: -deadline}
	}
	return Charge{}
}

func (c *circuit) keepUntil(expires int64) { c.At, c.Expires = 0, max(c.Expires, expires) }

func (c *circuit) Refund(now int64, rule *Rule, result Charge, _ [16]byte) {
	switch {
	case result.Mark < 0:
		c.endProbe(now, rule, -result.Mark, result.Amount)
	case result.Amount >= Completed && c.state(now) == Closed && result.Mark >= c.closedAt:
		c.count(now, rule, result.Amount-Completed)
	}
}

func (c *circuit) endProbe(now int64, rule *Rule, deadline, result int64) {
	i := slices.Index(c.probes, deadline)
	if i < 0 || deadline <= now {
		return
	}
	switch c.probes = slices.Delete(c.probes, i, i+1); {
	case result > Completed:
		c.open(now, rule)
	case result == Completed && c.passed+1 >= rule.Limit:
		c.openUntil, c.closedAt, c.passed, c.probes = 0, now, 0, nil
	case result == Completed:
		c.passed++
	}
}

func (c *circuit) open(now int64, rule *Rule) {
	c.openUntil, c.passed, c.probes, c.cells = now+rule.Gate.OpenFor.Microseconds(), 0, nil, nil
	c.keepUntil(c.openUntil + day)
}

func (c *circuit) count(now int64, rule *Rule, faults int64) {
	period := rule.Period.Microseconds()
	c.cells = slices.DeleteFunc(c.cells, func(cell results) bool { return cell.since+period <= now })
	if n := len(c.cells); n == 0 || (now-c.cells[n-1].since)*breakerCells >= period {
		c.cells = append(c.cells, results{since: now})
	}
	last, all := &c.cells[len(c.cells)-1], results{}
	last.calls, last.failed, last.slow = last.calls+1, last.failed+faults%2, last.slow+faults/2
	for _, cell := range c.cells {
		all.calls, all.failed, all.slow = all.calls+cell.calls, all.failed+cell.failed, all.slow+cell.slow
	}
	reached := func(count, share int64) bool { return share > 0 && count*WholeShare >= share*all.calls }
	if c.keepUntil(now + period); all.calls >= rule.Gate.MinCalls && (reached(all.failed, rule.Gate.ErrorShare) || reached(all.slow, rule.Gate.SlowShare)) {
		c.open(now, rule)
	}
}

func (c *circuit) Detail(now int64, _ *Rule, _ Charge) Detail {
	return Detail{c.state(now), 0, 0, presence(c.Expires > now, false)}
}

func (c *circuit) Fields(codec *Codec) {
	codec.Numbers(&c.openUntil, &c.closedAt, &c.passed)
	CodeList(codec, &c.probes, func(deadline *int64) { codec.Numbers(deadline) })
	CodeList(codec, &c.cells, func(cell *results) { codec.Numbers(&cell.since, &cell.calls, &cell.failed, &cell.slow) })
}
