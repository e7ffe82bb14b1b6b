package limiter

// slidingWindow counts in cells aligned to the epoch.
type slidingWindow struct {
	lifetime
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
	return cell/rule.Cells*period + ceilDiv(cell%rule.Cells*period, rule.Cells)
}

// live returns the counts that are still in the window, the oldest first.
func (s *slidingWindow) live(now int64, rule *Rule) (counts []int64, used int64) {
	counts = s.counts[min(cellAt(now, rule)-cellAt(s.at, rule), rule.Cells):]
	for _, count := range counts {
		used += count
	}
	return counts, used
}

func (s *slidingWindow) delay(now int64, rule *Rule, need int64) int64 {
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

func (s *slidingWindow) report(now int64, rule *Rule) (used, reset int64) {
	_, used = s.live(now, rule)
	return used, s.expires - now
}

func (s *slidingWindow) charge(now int64, claim *Claim, _ ID) Charge {
	_, used := s.live(now, &claim.Rule)
	amount := claim.chargeable(used)
	if amount == 0 {
		return Charge{}
	}
	cell := cellAt(now, &claim.Rule)
	s.add(now, &claim.Rule, cell, amount)
	return Charge{Amount: amount, Mark: cell}
}

func (s *slidingWindow) refund(now int64, rule *Rule, amount, mark int64, _ ID) {
	s.add(now, rule, mark, -amount)
}

// add slides the window up to now and changes one cell, if it is still inside.
func (s *slidingWindow) add(now int64, rule *Rule, cell, amount int64) {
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
	s.at, s.expires = now, max(now, cellStart(oldest+last+rule.Cells, rule))
}
