package algorithm

import (
	_ "embed"
	"time"
)

// SlidingWindow is the Kind of a window that moves on a cell at a time.
const SlidingWindow Kind = 5

//go:embed sliding_window.lua
var slidingWindowLua string

var slidingWindow = Algorithm{
	Name: "sliding_window", Kind: SlidingWindow, Needs: []string{"period"}, Takes: []string{"unit", "cells"}, Defaults: Rule{Cells: 10},
	Lua: slidingWindowLua, NewCounter: func(rule *Rule) Counter { return &cells{counts: make([]int64, rule.Cells)} },
	LuaSettings: func(rule *Rule, _ time.Time) (cells, _ int64) { return rule.Cells, 0 },
	ExtraBytes:  func(rule *Rule) (once, eachCharge int) { return 8 * int(rule.Cells), 0 },
}

// cells is a sliding window. Its cells are numbered from the epoch.
type cells struct {
	Lifetime
	// counts runs from the oldest cell to the one of the last write.
	counts []int64
}

// cellAt and cellStart split off whole periods first, because a time multiplied by the number of
// cells is too large for a double.
func cellAt(t int64, rule *Rule) int64 {
	period := rule.Period.Microseconds()
	return t/period*rule.Cells + t%period*rule.Cells/period
}

func cellStart(cell int64, rule *Rule) int64 {
	period := rule.Period.Microseconds()
	return cell/rule.Cells*period + CeilDiv(cell%rule.Cells*period, rule.Cells)
}

// live returns the counts that are still in the window, the oldest first.
func (s *cells) live(now int64, rule *Rule) (counts []int64, used int64) {
	counts = s.counts[min(cellAt(now, rule)-cellAt(s.At, rule), rule.Cells):]
	for _, count := range counts {
		used += count
	}
	return counts, used
}

func (s *cells) Delay(now int64, rule *Rule, need int64) int64 {
	counts, used := s.live(now, rule)
	var dropped int64
	for ; used+need > rule.Limit; dropped++ {
		used -= counts[dropped]
	}
	if dropped == 0 {
		return 0
	}
	return cellStart(cellAt(now, rule)+dropped, rule) - now
}

func (s *cells) Report(now int64, rule *Rule) (used, reset int64) {
	_, used = s.live(now, rule)
	return used, s.Expires - now
}

func (s *cells) Charge(now int64, rule *Rule, cost Cost) Charge {
	_, used := s.live(now, rule)
	amount := cost.onTopOf(used)
	if amount == 0 {
		return Charge{}
	}
	cell := cellAt(now, rule)
	s.add(now, rule, cell, amount)
	return Charge{Amount: amount, Mark: cell}
}

func (s *cells) Refund(now int64, rule *Rule, back Charge, _ [16]byte) {
	s.add(now, rule, back.Mark, -back.Amount)
}

// add slides the window up to now and changes one cell, if it is still inside.
func (s *cells) add(now int64, rule *Rule, cell, amount int64) {
	counts, _ := s.live(now, rule)
	clear(s.counts[copy(s.counts, counts):])
	oldest := cellAt(now, rule) - rule.Cells + 1
	if i := cell - oldest; i >= 0 && i < rule.Cells {
		s.counts[i] = max(s.counts[i]+amount, 0)
	}
	last := rule.Cells - 1
	for last >= 0 && s.counts[last] == 0 {
		last--
	}
	s.At, s.Expires = now, max(now, cellStart(oldest+last+rule.Cells, rule))
}

func (s *cells) Fields(c *Codec) { CodeList(c, &s.counts, func(count *int64) { c.Numbers(count) }) }
