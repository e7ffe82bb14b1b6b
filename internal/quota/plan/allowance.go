package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Terms are one owner's own, whatever plan its keys are on.
type Terms struct {
	// The day on which the owner's calendar months start.
	AnchorDay *wire.Count `json:"anchor_day,omitzero" swaggertype:"integer"`
	// The owner's own limits, by rule name. A matching override still beats them.
	Limits map[string]Allowance `json:"limits,omitzero"`
} // @name Terms

// Validate reports the first thing wrong with the terms.
func (t *Terms) Validate() error {
	if len(t.Limits) > MaxRules {
		return invalid("limits", "may name at most %d rules", MaxRules)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Limits)) {
		err := t.Limits[name].validate()
		if !ValidName(name) {
			err = badValue(name, "is no rule's name, which has "+nameRule)
		}
		if err != nil {
			return withinMember(err, "limits", name)
		}
	}
	return between("anchor_day", t.AnchorDay, 1, 31)
}

func (a Allowance) validate() error {
	lowestBurst := min(valueOr(a.Limit, 0), 1)
	return cmp.Or(
		required("limit", a.Limit),
		between("limit", a.Limit, 0, limiter.MaxAmount),
		between("burst", a.Burst, lowestBurst, limiter.MaxAmount),
	)
}

func (a Allowance) holdsAt(now time.Time) bool {
	return a.Limit != nil && (a.ExpiresAt == nil || now.Before(*a.ExpiresAt))
}

func (r *rule) validateAllowance(a Allowance) error {
	if err := a.validate(); err != nil {
		return err
	}
	switch kind := r.algorithm.kind; {
	case a.Burst != nil && kind != limiter.Bucket:
		return invalid("burst", "is not used by %s", r.algorithm.name)
	case kind == limiter.SlidingLog && *a.Limit > maxLogLimit:
		return invalid("limit", "must be at most 10,000 for sliding_log; sliding_window has no such bound")
	case kind == limiter.WarmUp && *a.Limit > 0:
		cold := time.Duration(math.Ceil(3 * float64(r.limits.Period) / float64(*a.Limit)))
		if r.limits.MaxWait < cold {
			return invalid("max_wait", "must be at least one cold interval (%v at a limit of %d), or the rule might never warm",
				wire.Duration((cold + time.Millisecond - 1).Truncate(time.Millisecond)), *a.Limit)
		}
	}
	return nil
}

// limitsUnder also takes an owner's allowance, which was not written with this algorithm in mind.
func (r *rule) limitsUnder(a Allowance) limiter.Rule {
	limits := r.limits
	limits.Limit = int64(*a.Limit)
	switch {
	case r.algorithm.kind == limiter.SlidingLog:
		limits.Limit = min(limits.Limit, maxLogLimit)
	case r.algorithm.paces:
		limits.Burst = int64(valueOr(a.Burst, 1))
	case r.algorithm.kind == limiter.Bucket:
		limits.Burst = int64(valueOr(a.Burst, *a.Limit))
	}
	return limits
}

// limitsFor picks a matching override, else the owner's own limit, else the rule's.
func (r *rule) limitsFor(subject binding, terms *Terms, now time.Time) limiter.Rule {
	limits := r.limits
	if i, ok := r.overrideMatches.first(subject, func(i int) bool { return r.overrides[i].holdsAt(now) }); ok {
		limits = r.limitsUnder(r.overrides[i])
	} else if terms != nil && terms.Limits[r.name].holdsAt(now) {
		limits = r.limitsUnder(terms.Limits[r.name])
	}
	if terms != nil && terms.AnchorDay != nil && limits.Calendar.Cycle == limiter.Month {
		limits.Calendar.AnchorDay = int(*terms.AnchorDay)
	}
	return limits
}
