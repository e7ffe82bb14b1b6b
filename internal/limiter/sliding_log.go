package limiter

import (
	"cmp"
	"slices"
)

// slidingLog remembers every charge for one period.
type slidingLog struct {
	lifetime
	used int64
	// entries are in order of time, with one for each instant.
	entries []logEntry
}

type logEntry struct{ at, amount int64 }

func (l *slidingLog) prune(now int64, rule *Rule) {
	for len(l.entries) > 0 && l.entries[0].at+rule.Period.Microseconds() <= now {
		l.used -= l.entries[0].amount
		l.entries = l.entries[1:]
	}
}

func (l *slidingLog) delay(now int64, rule *Rule, need int64) int64 {
	l.prune(now, rule)
	excess, fitsAt := l.used+need-rule.Limit, now
	for i := 0; excess > 0; i++ {
		excess -= l.entries[i].amount
		fitsAt = l.entries[i].at + rule.Period.Microseconds()
	}
	return fitsAt - now
}

func (l *slidingLog) report(now int64, rule *Rule) (used, reset int64) {
	l.prune(now, rule)
	return l.used, l.expires - now
}

func (l *slidingLog) charge(now int64, claim *Claim, _ ID) Charge {
	l.prune(now, &claim.Rule)
	amount := claim.chargeable(l.used)
	if amount == 0 {
		return Charge{}
	}
	if last := len(l.entries) - 1; last >= 0 && l.entries[last].at == now {
		l.entries[last].amount += amount
	} else {
		l.entries = append(l.entries, logEntry{now, amount})
	}
	l.at, l.expires, l.used = now, now+claim.Rule.Period.Microseconds(), l.used+amount
	return Charge{Amount: amount, Mark: now}
}

func (l *slidingLog) refund(now int64, rule *Rule, amount, mark int64, _ ID) {
	l.prune(now, rule)
	i, found := slices.BinarySearchFunc(l.entries, mark, func(e logEntry, at int64) int { return cmp.Compare(e.at, at) })
	if !found {
		return
	}
	amount = min(amount, l.entries[i].amount)
	if l.entries[i].amount -= amount; l.entries[i].amount == 0 {
		l.entries = slices.Delete(l.entries, i, i+1)
	}
	l.at, l.expires, l.used = now, now, l.used-amount
	if l.used > 0 {
		l.expires = l.entries[len(l.entries)-1].at + rule.Period.Microseconds()
	}
}
