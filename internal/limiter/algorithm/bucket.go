package algorithm

import (
	_ "embed"
	"time"
)

// Bucket is the Kind of token and leaky buckets.
const Bucket Kind = 1

//go:embed bucket.lua
var bucketLua string

var tokenBucket = Algorithm{
	Name: "token_bucket", Kind: Bucket, Needs: []string{"period"}, Takes: []string{"unit", "burst", "max_wait", "borrow", "sync"},
	Lua: bucketLua, NewCounter: func(*Rule) Counter { return &bucket{} },
	LuaSettings: func(rule *Rule, _ time.Time) (borrows, capacity int64) {
		if rule.Borrow {
			borrows = 1
		}
		return borrows, rule.Capacity()
	},
	capacity: func(rule *Rule) int64 { return rule.Burst },
	borrows:  func(rule *Rule) bool { return rule.Borrow },
	memory: func(rule *Rule) time.Duration {
		return min(tokens{whole: rule.Burst}.duration(rule), MaxPeriod) + rule.MaxWait
	},
	refill: func(rule *Rule, used int64, elapsed time.Duration) (int64, time.Duration) {
		left := tokens{whole: max(used-gainedIn(elapsed.Microseconds(), rule).whole, 0)}
		return left.whole, left.duration(rule)
	},
}

// leakyBucket is a token bucket that spaces checks evenly: it holds one token, and passes any cost on it.
var leakyBucket = Algorithm{
	Name: "leaky_bucket", Kind: Bucket, Needs: []string{"period", "max_wait"}, Takes: []string{"unit", "burst"},
	Defaults: Rule{Burst: 1, Borrow: true},
}

// bucket is a token bucket, kept as the amount used at its last write. It expires when it would be
// whole, and that time stands even if the limit is cut meanwhile.
type bucket struct {
	Lifetime
	used tokens
}

// tokens is whole + part/period, with the period in microseconds. A bucket gains a whole number of
// parts each microsecond, so no fraction is ever lost.
type tokens struct{ whole, part int64 }

func gainedIn(elapsed int64, rule *Rule) tokens {
	whole, part := mulDiv(elapsed, rule.Limit, rule.Period.Microseconds())
	return tokens{whole, part}
}

// minus stops at zero.
func (t tokens) minus(other tokens, rule *Rule) tokens {
	t.whole, t.part = t.whole-other.whole, t.part-other.part
	if t.part < 0 {
		t.whole, t.part = t.whole-1, t.part+rule.Period.Microseconds()
	}
	if t.whole < 0 {
		return tokens{}
	}
	return t
}

func (t tokens) timeToGain(rule *Rule) int64 {
	if rule.Limit == 0 {
		return Forever
	}
	elapsed, rest := mulDiv(t.whole, rule.Period.Microseconds(), rule.Limit)
	return min(elapsed+CeilDiv(rest+t.part, rule.Limit), Forever)
}

func (t tokens) duration(rule *Rule) time.Duration {
	return time.Duration(t.timeToGain(rule)) * time.Microsecond
}

func (b *bucket) level(now int64, rule *Rule) tokens {
	return b.used.minus(gainedIn(now-b.At, rule), rule)
}

func (b *bucket) Delay(now int64, rule *Rule, need int64) int64 {
	if rule.Borrow {
		need = 1
	}
	short := b.level(now, rule)
	short.whole += need - rule.Burst
	if short.whole < 0 {
		return 0
	}
	return min(short.timeToGain(rule), b.Expires-now)
}

func (b *bucket) Report(now int64, rule *Rule) (used, reset int64) {
	level := b.level(now, rule)
	return level.whole + min(level.part, 1), min(level.timeToGain(rule), b.Expires-now)
}

func (b *bucket) Charge(now int64, rule *Rule, cost Cost) Charge {
	level := b.level(now, rule)
	amount := cost.onTopOf(level.whole)
	if amount == 0 {
		return Charge{}
	}
	level.whole += amount
	if level.whole == cost.MaxUsage {
		level.part = 0
	}
	// The second term is the smaller only after the limit was lowered. What was used before that still
	// refills by the time that the old limit promised.
	b.Expires = now + min(level.timeToGain(rule), b.Expires-now+tokens{whole: amount}.timeToGain(rule))
	b.At, b.used = now, level
	return Charge{Amount: amount, Mark: b.Expires}
}

// Refund gives back only what has not refilled by itself, or the same tokens would be spent twice.
func (b *bucket) Refund(now int64, rule *Rule, back Charge, _ [16]byte) {
	owed := gainedIn(max(back.Mark-now, 0), rule)
	if owed.whole >= back.Amount {
		owed = tokens{whole: back.Amount}
	}
	b.At, b.used = now, b.level(now, rule).minus(owed, rule)
	b.Expires = min(b.Expires, now+b.used.timeToGain(rule))
}

func (b *bucket) Fields(c *Codec) { c.Numbers(&b.used.whole, &b.used.part) }
