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

// stretch picks the blocks of one width that start in [from, to).
type stretch struct {
	width, from, to int64
	// unrolled leaves out the blocks that a wider one includes.
	unrolled bool
}

// cover picks the blocks that count each check of [from, to) once. It takes the widest that fit, and
// with them the finer ones that have not been rolled into them yet.
func cover(from, to int64, usable []tier) []stretch {
	if from >= to || len(usable) == 0 {
		return nil
	}
	finer, width := usable[:len(usable)-1], usable[len(usable)-1].width
	first, last := ceil(from, width), floor(to, width)
	if first >= last {
		return cover(from, to, finer)
	}
	whole := []stretch{{width: width, from: first, to: last}}
	for _, t := range finer {
		whole = append(whole, stretch{width: t.width, from: first, to: last, unrolled: true})
	}
	return slices.Concat(cover(from, first, finer), whole, cover(last, to, finer))
}

// tiersWithin lists the tiers whose buckets never straddle two steps.
func tiersWithin(step int64) []tier {
	return slices.DeleteFunc(slices.Clone(tiers), func(t tier) bool { return step%t.width != 0 })
}
