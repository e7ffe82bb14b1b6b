package limiter

import (
	"math"
	"time"
)

// Algorithm selects a counter's arithmetic.
type Algorithm uint8

// The algorithms. Their numbers are shared with the script and stored in tickets.
const (
	Bucket Algorithm = iota + 1
	WarmUp
	FixedWindow
	CalendarWindow
	SlidingWindow
	SlidingLog
	Concurrency
)

// Bounds that keep every figure exact in Lua's doubles. Callers validate against them.
const (
	MaxAmount = 1_000_000_000_000
	MaxPeriod = 366 * 24 * time.Hour
	MaxCells  = 60
)

// Rule says how to read a counter. It is passed with every claim and never stored with the counter,
// which is why usage survives a change of limit. Algorithm, Period and Cells do shape what is stored,
// so they must be part of the counter's ID.
type Rule struct {
	Algorithm Algorithm     `json:"algorithm"`
	Limit     int64         `json:"limit"`
	Period    time.Duration `json:"period,omitzero"`
	// Burst is a Bucket's capacity.
	Burst int64 `json:"burst,omitzero"`
	// Borrow lets a Bucket pass any cost on one token.
	Borrow bool `json:"borrow,omitzero"`
	// MaxWait is the longest delay that still counts as allowed.
	MaxWait time.Duration `json:"max_wait,omitzero"`
	Cells   int64         `json:"cells,omitzero"`
	Warmup  time.Duration `json:"warmup,omitzero"`
	// TTL is the life of a Concurrency slot.
	TTL      time.Duration `json:"ttl,omitzero"`
	Calendar Calendar      `json:"calendar,omitzero"`
	// Leased lets a node debit a slice of a hot counter, and spend it in process.
	Leased bool `json:"leased,omitzero"`
}

// Capacity is how much an unused counter has room for.
func (r *Rule) Capacity() int64 {
	switch {
	case r.Limit == 0:
		return 0
	case r.Algorithm == Bucket:
		return r.Burst
	case r.Algorithm == WarmUp:
		return 1
	}
	return r.Limit
}

// Remaining is the room left beside used.
func (r *Rule) Remaining(used int64) int64 { return max(r.Capacity()-used, 0) }

// MaxCost is the largest cost that can ever pass.
func (r *Rule) MaxCost() int64 {
	capacity := r.Capacity()
	switch {
	case capacity == 0:
		return 0
	case r.Algorithm == Concurrency:
		return MaxAmount
	case r.Borrow || r.Algorithm == WarmUp:
		// One mistaken cost must not lock a subject out for years.
		loan, _ := mulDiv(max(r.Period, 24*time.Hour).Microseconds(), r.Limit, r.Period.Microseconds())
		return capacity + loan
	}
	return capacity
}

// Scaled returns the rule with a share of its limit and burst, at least 1 of each that is not 0.
func (r Rule) Scaled(share float64) Rule {
	scale := func(n int64) int64 { return min(n, max(1, int64(math.Round(float64(n)*share)))) }
	r.Limit, r.Burst = scale(r.Limit), scale(r.Burst)
	return r
}
