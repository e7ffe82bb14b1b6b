package algorithm

import (
	"cmp"
	_ "embed"
	"slices"
)

// SlidingLog is the Kind of a log of charges.
const SlidingLog Kind = 6

const maxLogLimit = 10_000

//go:embed sliding_log.lua
var slidingLogLua string

var slidingLog = Algorithm{
	Name: "sliding_log", Kind: SlidingLog, Needs: []string{"period"}, Takes: []string{"unit"}, MaxLimit: maxLogLimit,
	Validate: func(rule *Rule) (field, problem string) {
		if rule.Limit > maxLogLimit {
			return "limit", "must be at most 10,000 for sliding_log; sliding_window has no such bound"
		}
		return "", ""
	},
	Lua: slidingLogLua, InPlace: true, NewCounter: func(*Rule) Counter { return &chargeLog{} },
	// A check may have to go through part of the log, and ten entries cost Redis about as much as one key.
	ExtraKeys:  func(rule *Rule) int { return 3 + int(min(rule.Limit/10, 150)) },
	ExtraBytes: func(*Rule) (once, eachCharge int) { return 0, 16 },
}

// chargeLog remembers every charge for one period.
type chargeLog struct {
	Lifetime
	used int64
	// entries are in order of time, with one for each instant.
	entries []logEntry
}

type logEntry struct{ at, amount int64 }

func (l *chargeLog) prune(now int64, rule *Rule) {
	for len(l.entries) > 0 && l.entries[0].at+rule.Period.Microseconds() <= now {
		l.used -= l.entries[0].amount
		l.entries = l.entries[1:]
	}
}

func (l *chargeLog) Delay(now int64, rule *Rule, need int64) int64 {
	l.prune(now, rule)
	excess, fitsAt := l.used+need-rule.Limit, now
	for i := 0; excess > 0; i++ {
		excess -= l.entries[i].amount
		fitsAt = l.entries[i].at + rule.Period.Microseconds()
	}
	return fitsAt - now
}

func (l *chargeLog) Report(now int64, rule *Rule) (used, reset int64) {
	l.prune(now, rule)
	return l.used, l.Expires - now
}

func (l *chargeLog) Charge(now int64, rule *Rule, cost Cost) Charge {
	l.prune(now, rule)
	amount := cost.onTopOf(l.used)
	if amount == 0 {
		return Charge{}
	}
	if last := len(l.entries) - 1; last >= 0 && l.entries[last].at == now {
		l.entries[last].amount += amount
	} else {
		l.entries = append(l.entries, logEntry{now, amount})
	}
	l.At, l.Expires, l.used = now, now+rule.Period.Microseconds(), l.used+amount
	return Charge{Amount: amount, Mark: now}
}

func (l *chargeLog) Refund(now int64, rule *Rule, back Charge, _ [16]byte) {
	l.prune(now, rule)
	i, found := slices.BinarySearchFunc(l.entries, back.Mark, func(e logEntry, at int64) int { return cmp.Compare(e.at, at) })
	if !found {
		return
	}
	amount := min(back.Amount, l.entries[i].amount)
	if l.entries[i].amount -= amount; l.entries[i].amount == 0 {
		l.entries = slices.Delete(l.entries, i, i+1)
	}
	l.At, l.Expires, l.used = now, now, l.used-amount
	if l.used > 0 {
		l.Expires = l.entries[len(l.entries)-1].at + rule.Period.Microseconds()
	}
}

func (l *chargeLog) Fields(c *Codec) {
	c.Numbers(&l.used)
	CodeList(c, &l.entries, func(e *logEntry) { c.Numbers(&e.at, &e.amount) })
}
