package algorithm

import (
	"cmp"
	"math"
	"time"
)

// Bounds that keep every figure exact in Lua's doubles. Plans are validated against them.
const (
	MaxAmount = 1_000_000_000_000
	MaxPeriod = 366 * 24 * time.Hour
	MaxCells  = 60
	// MaxUsed is the most that a counter records, however far settling takes it past its limit.
	MaxUsed = 1<<48 - 1
)

// Rule says how to read a counter. It is passed with every claim and never stored with the counter,
// which is why usage survives a change of limit. Algorithm, Period and Cells do shape what is stored,
// so they must be part of the counter's ID.
type Rule struct {
	Algorithm Kind          `json:"algorithm"`
	Limit     int64         `json:"limit"`
	Period    time.Duration `json:"period,omitzero"`
	// Burst is a bucket's capacity.
	Burst int64 `json:"burst,omitzero"`
	// Borrow lets a bucket pass any cost on one token.
	Borrow bool `json:"borrow,omitzero"`
	// MaxWait is the longest delay that still counts as allowed.
	MaxWait time.Duration `json:"max_wait,omitzero"`
	Cells   int64         `json:"cells,omitzero"`
	Warmup  time.Duration `json:"warmup,omitzero"`
	// TTL is the life of a slot.
	TTL      time.Duration `json:"ttl,omitzero"`
	Calendar Calendar      `json:"calendar,omitzero"`
	// Leased lets a node charge part of a busy counter in advance, and spend that without asking Redis.
	Leased bool `json:"leased,omitzero"`
	// Billed makes a calendar a Ledger. It is no Algorithm of its own, since nodes of the first release share its counter.
	Billed bool `json:"billed,omitzero"`
	// Credits lets a Ledger draw on its claim's wallet once the limit is used.
	Credits bool `json:"credits,omitzero"`
	// Overage is how much a calendar passes beyond its limit and its credits.
	Overage int64 `json:"overage,omitzero"`
	// Gate is set if the algorithm is one.
	Gate *Gate `json:"gate,omitzero"`
}

// Traits describes the rule's algorithm.
func (r *Rule) Traits() *Algorithm { return r.Kind().Traits() }

// Kind says how the rule's counters are kept.
func (r *Rule) Kind() Kind {
	if r.Billed {
		return Ledger
	}
	return r.Algorithm
}

// HasDetail reports whether the rule's verdicts have a Detail.
func (r *Rule) HasDetail() bool {
	more := r.Traits().MoreSettings
	return more != nil && (r.Gate != nil || more(r) != nil)
}

// Capacity is how much an unused counter has room for. By default it is the limit and the overage.
func (r *Rule) Capacity() int64 {
	if capacity := r.Traits().capacity; capacity != nil && r.Limit > 0 {
		return capacity(r)
	}
	return r.Limit + r.Overage
}

// Remaining is the room left beside used.
func (r *Rule) Remaining(used int64) int64 { return max(r.Capacity()-used, 0) }

// MaxCost is the largest cost that can ever pass. It is the capacity, unless the algorithm borrows: lets
// a larger cost through and makes later checks wait for it.
func (r *Rule) MaxCost() int64 {
	switch capacity, traits := r.Capacity(), r.Traits(); {
	case capacity > 0 && traits.TakesTicket, r.Credits, r.Gate != nil:
		return MaxAmount
	case capacity > 0 && traits.borrows != nil && traits.borrows(r):
		// One mistaken cost must not lock a subject out for years.
		loan, _ := mulDiv(max(r.Period, 24*time.Hour).Microseconds(), r.Limit, r.Period.Microseconds())
		return capacity + loan
	default:
		return capacity
	}
}

// Span is the period or, for a calendar, the longest that its cycle can be.
func (r *Rule) Span() time.Duration { return cmp.Or(r.Calendar.Cycle.Longest(), r.Period) }

// Memory is the longest that a charge can hold back later checks. By default it is the Span.
func (r *Rule) Memory() time.Duration {
	switch memory := r.Traits().memory; {
	case r.Limit == 0 && r.Gate == nil:
		return 0
	case memory != nil:
		return memory(r)
	}
	return r.Span()
}

// Refills tells a counter that gains room all the time from one that gains it all at a window's end.
func (r *Rule) Refills() bool { return r.Traits().refill != nil }

// Refill is for a rule that Refills. It returns what is left of used after elapsed, and how long that takes to go.
func (r *Rule) Refill(used int64, elapsed time.Duration) (left int64, whole time.Duration) {
	return r.Traits().refill(r, used, elapsed)
}

// Scaled returns the rule with a share of its limit and burst, at least 1 of each that is not 0.
func (r Rule) Scaled(share float64) Rule {
	scale := func(n int64) int64 { return min(n, max(1, int64(math.Round(float64(n)*share)))) }
	r.Limit, r.Burst = scale(r.Limit), scale(r.Burst)
	return r
}
