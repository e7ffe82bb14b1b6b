package usage

import "slices"

// Times and lengths of time are whole seconds here, as they are in the database.
const (
	fineWidth = 2
	minute    = 60
	hour      = 60 * minute
	day       = 24 * hour
)

// tier is one width of block, and how long such blocks are kept.
type tier struct{ width, keepSummary, keepDetail int64 }

// Each width divides the next. 400 days hold any 13 months.
var tiers = []tier{
	{width: fineWidth, keepSummary: 15 * minute, keepDetail: 6 * minute},
	{width: minute, keepSummary: 2 * day, keepDetail: 6 * hour},
	{width: hour, keepSummary: 92 * day, keepDetail: 14 * day},
	{width: day, keepSummary: 400 * day, keepDetail: 400 * day},
}

// oldest is the start of the first bucket that the tier still has for the shards.
func (t tier) oldest(shards []int, now int64) int64 {
	if slices.Contains(shards, summaryShard) {
		return floor(now-t.keepSummary, t.width)
	}
	return floor(now-t.keepDetail, t.width)
}

// finestWidth is the width of the finest tier that reaches back to a time.
func finestWidth(shards []int, from, now int64) int64 {
	for _, t := range tiers {
		if t.oldest(shards, now) <= from {
			return t.width
		}
	}
	return day
}

func floor(at, width int64) int64 { return at - (at%width+width)%width }

func ceil(at, width int64) int64 { return floor(at+width-1, width) }

// blockRange selects the blocks of one width that start in [from, to).
type blockRange struct {
	width, from, to int64
	// unrolled leaves out the blocks that a wider one includes.
	unrolled bool
}

// rangesCovering selects blocks so that each check of [from, to) is counted once. For 09:58 to 12:01 it takes two
// minutes, two hours and one minute. Within the hours it also takes the finer blocks that are not rolled up yet.
func rangesCovering(from, to int64, usable []tier) []blockRange {
	if from >= to || len(usable) == 0 {
		return nil
	}
	finer, width := usable[:len(usable)-1], usable[len(usable)-1].width
	first, last := ceil(from, width), floor(to, width)
	if first >= last {
		return rangesCovering(from, to, finer)
	}
	whole := []blockRange{{width: width, from: first, to: last}}
	for _, t := range finer {
		whole = append(whole, blockRange{width: t.width, from: first, to: last, unrolled: true})
	}
	return slices.Concat(rangesCovering(from, first, finer), whole, rangesCovering(last, to, finer))
}

// tiersWithin lists the tiers whose width divides a step, so that no block belongs to two points of a series.
func tiersWithin(step int64) []tier {
	return slices.DeleteFunc(slices.Clone(tiers), func(t tier) bool { return step%t.width != 0 })
}
