package usage

import (
	"context"
	"time"
)

// Counts are the figures of some checks. Narrowed to a rule, they are that rule's own.
type Counts struct {
	// Allowed and rejected together. For a rule: the checks that it applied to, whichever rule rejected them.
	Checks  int64 `json:"checks" validate:"required" format:"int64"`
	Allowed int64 `json:"allowed" validate:"required" format:"int64"`
	// For a rule: the rejected checks that it refused.
	Rejected   int64   `json:"rejected" validate:"required" format:"int64"`
	RejectedBy Reasons `json:"rejected_by" validate:"required"`
	// The allowed checks that a shadow rule would have rejected.
	WouldReject int64 `json:"would_reject" validate:"required" format:"int64"`
	// The checks that matched a rule but lacked a value for its by or unit.
	Skipped int64 `json:"skipped" validate:"required" format:"int64"`
	// The checks that a node decided without the counter store.
	Degraded int64 `json:"degraded" validate:"required" format:"int64"`
	// What allowed checks were charged, after settling.
	Cost int64 `json:"cost" validate:"required" format:"int64"`
	// The same for each unit.
	Units map[string]int64 `json:"units" validate:"required"`
}

// Reasons splits rejected checks by the reason that their callers were given.
type Reasons struct {
	RateLimited      int64 `json:"rate_limited" validate:"required" format:"int64"`
	CostExceedsLimit int64 `json:"cost_exceeds_limit" validate:"required" format:"int64"`
	Denied           int64 `json:"denied" validate:"required" format:"int64"`
	StoreUnavailable int64 `json:"store_unavailable" validate:"required" format:"int64"`
	// These four are left out when they are 0. Queued includes the visitors who found the queue full.
	Banned        int64 `json:"banned,omitzero" format:"int64"`
	CircuitOpen   int64 `json:"circuit_open,omitzero" format:"int64"`
	Queued        int64 `json:"queued,omitzero" format:"int64"`
	HandoffFailed int64 `json:"handoff_failed,omitzero" format:"int64"`
} // @name RejectionReasons

// Report is usage in total and over time.
type Report struct {
	Period
	Counts
	// One point for each step, oldest first.
	Series []Point `json:"series" validate:"required"`
} // @name Usage

// Point is the usage of one step.
type Point struct {
	// The start of the step.
	At time.Time `json:"at" validate:"required" format:"date-time"`
	Counts
} // @name UsagePoint

// Report sums a tenant's usage over all nodes.
func (s *Store) Report(ctx context.Context, tenantID string, q Query) (*Report, error) {
	shards := q.shards(false)
	f := q.stepRange(shards)
	points := make([]lines, f.points())
	err := s.scan(ctx, selection{tenantID, shards, rangesCovering(f.from, f.to, tiersWithin(f.step)), q.Filter},
		func(startsAt int64, _ source, counted lines) {
			points[(startsAt-f.from)/f.step].addRule(counted, q.Rule)
		})
	if err != nil {
		return nil, err
	}
	var total lines
	series := make([]Point, len(points))
	for i, point := range points {
		total.add(point)
		series[i] = Point{At: timeOf(f.from + int64(i)*f.step), Counts: countsOf(point)}
	}
	return &Report{Period: f.period(), Counts: countsOf(total), Series: series}, nil
}

// addRule adds the lines of one rule or, for an empty name, those of whole checks.
func (l *lines) addRule(other lines, rule string) {
	for i := range other {
		if other[i].rule == rule {
			l.add(other[i : i+1])
		}
	}
}

// countsOf takes the lines of one rule.
func countsOf(counted lines) Counts {
	t, units := counted.withoutUnit(), map[string]int64{}
	for _, l := range counted {
		if l.unit != "" {
			units[l.unit] = l.tally[charged]
		}
	}
	return Counts{
		Checks: t[checks], Allowed: t[allowed], Rejected: t.rejected(),
		RejectedBy: Reasons{
			RateLimited: t[rateLimited], CostExceedsLimit: t[costExceedsLimit], Denied: t[denied], StoreUnavailable: t[storeUnavailable],
			Banned: t[banned], CircuitOpen: t[circuitOpen], Queued: t[queued], HandoffFailed: t[handoffFailed],
		},
		WouldReject: t[wouldReject], Skipped: t[skipped], Degraded: t[degraded], Cost: t[charged], Units: units,
	}
}
