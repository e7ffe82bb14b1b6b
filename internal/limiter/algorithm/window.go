package algorithm

import (
	_ "embed"
	"time"
)

// The kinds of window. One ends at each multiple of its period, and the other with a calendar's cycle.
const (
	FixedWindow    Kind = 3
	CalendarWindow Kind = 4
)

//go:embed window.lua
var windowLua string

var fixedWindow = Algorithm{
	Name: "fixed_window", Kind: FixedWindow, Needs: []string{"period"}, Takes: []string{"unit", "sync"},
	Lua: windowLua, NewCounter: func(*Rule) Counter { return &window{} },
}

var calendar = Algorithm{
	Name: "calendar", Kind: CalendarWindow, Needs: []string{"period"}, Takes: []string{"unit", "timezone", "anchor_day", "sync", "credits", "overage"},
	Durable: true, Lua: windowLua, NewCounter: fixedWindow.NewCounter,
	// Lua knows no time zones, so it is given two ends in a row. One of them is right as long as this
	// node's estimate of Redis's time is out by less than an hour.
	LuaSettings: func(rule *Rule, now time.Time) (end, nextEnd int64) {
		first := rule.Calendar.End(now.Add(-time.Hour))
		return first.UnixMicro(), rule.Calendar.End(first).UnixMicro()
	},
}

// window counts until a boundary: the end of a fixed period or of a calendar cycle. The boundary is
// set by the first charge, so a new time zone or anchor day starts with the next cycle.
type window struct {
	Lifetime
	used int64
}

func (w *window) Delay(now int64, rule *Rule, need int64) int64 {
	if w.used+need <= rule.Capacity() {
		return 0
	}
	return w.Expires - now
}

func (w *window) Report(now int64, _ *Rule) (used, reset int64) {
	if w.used == 0 {
		return 0, 0
	}
	return w.used, w.Expires - now
}

func (w *window) Charge(now int64, rule *Rule, cost Cost) Charge {
	amount := cost.onTopOf(w.used)
	if amount == 0 {
		return Charge{}
	}
	if w.Expires == now {
		w.Expires = windowEnd(now, rule)
	}
	w.At, w.used = now, w.used+amount
	return Charge{Amount: amount, Mark: w.Expires}
}

func (w *window) Refund(now int64, _ *Rule, back Charge, _ [16]byte) {
	if back.Mark == w.Expires && w.used > 0 {
		w.At, w.used = now, max(w.used-back.Amount, 0)
	}
}

func windowEnd(now int64, rule *Rule) int64 {
	if rule.Calendar.Cycle != "" {
		return rule.Calendar.End(time.UnixMicro(now)).UnixMicro()
	}
	period := rule.Period.Microseconds()
	return now - now%period + period
}

func (w *window) Fields(c *Codec) { c.Numbers(&w.used) }
