package limiter

import "time"

// window counts until a boundary: the end of a fixed period or of a calendar cycle. The boundary is
// set by the first charge, so a new time zone or anchor day starts with the next cycle.
type window struct {
	lifetime
	used int64
}

func (w *window) delay(now int64, rule *Rule, need int64) int64 {
	if w.used+need <= rule.Limit {
		return 0
	}
	return w.expires - now
}

func (w *window) report(now int64, _ *Rule) (used, reset int64) {
	if w.used == 0 {
		return 0, 0
	}
	return w.used, w.expires - now
}

func (w *window) charge(now int64, claim *Claim, _ ID) Charge {
	amount := claim.chargeable(w.used)
	if amount == 0 {
		return Charge{}
	}
	if w.expires == now {
		w.expires = windowEnd(now, &claim.Rule)
	}
	w.at, w.used = now, w.used+amount
	return Charge{Amount: amount, Mark: w.expires}
}

func (w *window) refund(now int64, _ *Rule, amount, mark int64, _ ID) {
	if mark == w.expires {
		w.at, w.used = now, max(w.used-amount, 0)
	}
}

func windowEnd(now int64, rule *Rule) int64 {
	if rule.Algorithm == CalendarWindow {
		return rule.Calendar.End(time.UnixMicro(now)).UnixMicro()
	}
	period := rule.Period.Microseconds()
	return now - now%period + period
}
