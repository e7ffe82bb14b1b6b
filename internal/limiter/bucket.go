package limiter

// bucket is a token bucket, kept as the amount used at its last write. It expires when it would be
// whole, and that time stands even if the limit is cut meanwhile.
type bucket struct {
	lifetime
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
		return forever
	}
	elapsed, rest := mulDiv(t.whole, rule.Period.Microseconds(), rule.Limit)
	return min(elapsed+ceilDiv(rest+t.part, rule.Limit), forever)
}

func (b *bucket) level(now int64, rule *Rule) tokens {
	return b.used.minus(gainedIn(now-b.at, rule), rule)
}

func (b *bucket) delay(now int64, rule *Rule, need int64) int64 {
	if rule.Borrow {
		need = 1
	}
	short := b.level(now, rule)
	short.whole += need - rule.Burst
	if short.whole < 0 {
		return 0
	}
	return min(short.timeToGain(rule), b.expires-now)
}

func (b *bucket) report(now int64, rule *Rule) (used, reset int64) {
	level := b.level(now, rule)
	return level.whole + min(level.part, 1), min(level.timeToGain(rule), b.expires-now)
}

func (b *bucket) charge(now int64, claim *Claim, _ ID) Charge {
	rule := &claim.Rule
	level := b.level(now, rule)
	amount := claim.chargeable(level.whole)
	if amount == 0 {
		return Charge{}
	}
	level.whole += amount
	if claim.Role == Fill && level.whole == rule.Burst {
		level.part = 0
	}
	// The second term is the smaller only after a cut: earlier usage then keeps its old deadline.
	b.expires = now + min(level.timeToGain(rule), b.expires-now+tokens{whole: amount}.timeToGain(rule))
	b.at, b.used = now, level
	return Charge{Amount: amount, Mark: b.expires}
}

// refund gives back only what has not refilled by itself, or the same tokens would be spent twice.
func (b *bucket) refund(now int64, rule *Rule, amount, mark int64, _ ID) {
	owed := gainedIn(max(mark-now, 0), rule)
	if owed.whole >= amount {
		owed = tokens{whole: amount}
	}
	b.at, b.used = now, b.level(now, rule).minus(owed, rule)
	b.expires = min(b.expires, now+b.used.timeToGain(rule))
}
