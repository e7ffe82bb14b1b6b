package usage

import "math"

// A tally is an array of figures, and these are its indexes. Stored blocks depend on their order.
const (
	checks = iota
	allowed
	charged
	rateLimited
	costExceedsLimit
	denied
	wouldReject
	skipped
	degraded
	storeUnavailable
	banned
	circuitOpen
	queued
	handoffFailed
	tallySize
)

type tally [tallySize]int64

func (t *tally) add(other *tally) {
	for i, n := range other {
		t[i] = cappedSum(t[i], n)
	}
}

func (t *tally) rejected() int64 {
	return t[rateLimited] + t[costExceedsLimit] + t[denied] + t[storeUnavailable] + t[banned] + t[circuitOpen] + t[queued] + t[handoffFailed]
}

// cappedSum stops at the largest int64, which ten million checks of the highest cost would otherwise overflow.
func cappedSum(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}

// line is the tally of one rule or, without a rule, of whole checks. A line with a unit holds only the
// amount charged in that unit.
type line struct {
	rule, unit string
	tally
}

// Callers name their units freely, so the names are bounded here.
const (
	maxUnits    = 64
	maxUnitName = 512
	otherUnits  = "(other)"
)

type lines []line

// at finds or adds a line. The pointer is valid only until the next call.
func (l *lines) at(rule, unit string) *tally {
	for i := range *l {
		if found := &(*l)[i]; found.rule == rule && found.unit == unit {
			return &found.tally
		}
	}
	if rule == "" && unit != "" && unit != otherUnits && (len(unit) > maxUnitName || l.units() >= maxUnits) {
		return l.at("", otherUnits)
	}
	*l = append(*l, line{rule: rule, unit: unit})
	return &(*l)[len(*l)-1].tally
}

func (l *lines) units() (count int) {
	for i := range *l {
		if found := &(*l)[i]; found.rule == "" && found.unit != "" {
			count++
		}
	}
	return count
}

func (l *lines) charge(rule, unit string, amount int64) {
	if amount != 0 {
		t := l.at(rule, unit)
		t[charged] = cappedSum(t[charged], amount)
	}
}

func (l *lines) add(other lines) {
	for i := range other {
		// Entries of one plan mostly have the same lines in the same order, which spares the search.
		if from := &other[i]; i < len(*l) && (*l)[i].rule == from.rule && (*l)[i].unit == from.unit {
			(*l)[i].add(&from.tally)
		} else {
			l.at(from.rule, from.unit).add(&from.tally)
		}
	}
}

// checks is the number of whole checks. It is zero if the lines hold only a settlement's corrections, and
// negative if they hold only a lease's return.
func (l *lines) checks() int64 {
	for i := range *l {
		if found := &(*l)[i]; found.rule == "" && found.unit == "" {
			return found.tally[checks]
		}
	}
	return 0
}

// withoutUnit takes the lines of one rule, and returns the one that has all figures.
func (l *lines) withoutUnit() tally {
	for i := range *l {
		if found := &(*l)[i]; found.unit == "" {
			return found.tally
		}
	}
	return tally{}
}
