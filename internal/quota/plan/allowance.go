package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Terms are one owner's own, whatever plan its keys are on.
type Terms struct {
	// The day on which the owner's calendar months start.
	AnchorDay *wire.Count `json:"anchor_day,omitzero" swaggertype:"integer"`
	// The owner's own limits, by rule name. A matching override still beats them.
	Limits map[string]Allowance `json:"limits,omitempty"`
	// While it is set, checks with the owner's keys get a 403 with the reason disabled.
	Suspended bool `json:"suspended,omitzero"`
	// Up to 4 KiB of JSON, returned in decisions.
	Meta wire.Raw `json:"meta,omitzero"`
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
		required("limit", cmp.Or(a.Limit, a.Overage)),
		between("overage", a.Overage, 0, algorithm.MaxAmount),
		between("limit", a.Limit, 0, algorithm.MaxAmount),
		between("burst", a.Burst, lowestBurst, algorithm.MaxAmount),
	)
}

func (a Allowance) holdsAt(now time.Time) bool {
	return (a.Limit != nil || a.Overage != nil) && (a.ExpiresAt == nil || now.Before(*a.ExpiresAt))
}

func (r *rule) validateAllowance(a Allowance) error {
	if err := cmp.Or(required("limit", a.Limit), a.validate()); err != nil {
		return err
	}
	if a.Overage != nil && !r.algorithm.Durable {
		return invalid("overage", "is not used by %s", r.algorithm.Name)
	}
	if a.Burst != nil && !r.takesBurst() {
		return invalid("burst", "is not used by %s", r.algorithm.Name)
	}
	limits := r.limits
	if limits.Limit = int64(*a.Limit); r.algorithm.Validate != nil {
		if field, problem := r.algorithm.Validate(&limits); field != "" {
			return invalid(field, "%s", problem)
		}
	}
	return nil
}

func (r *rule) takesBurst() bool { return slices.Contains(r.algorithm.Takes, "burst") }

// limitsUnder also takes an owner's allowance, which was not written with this algorithm in mind.
func (r *rule) limitsUnder(a Allowance) algorithm.Rule {
	limits := r.limits
	if a.Overage != nil && r.algorithm.Durable {
		limits.Overage, limits.Leased = int64(*a.Overage), false
	}
	if a.Limit == nil {
		return limits
	}
	if limits.Limit = min(int64(*a.Limit), cmp.Or(r.algorithm.MaxLimit, algorithm.MaxAmount)); r.takesBurst() {
		limits.Burst = int64(valueOr(a.Burst, cmp.Or(wire.Count(r.algorithm.Defaults.Burst), *a.Limit)))
	}
	return limits
}

// setLimits picks a matching override, else the owner's own limit, else the rule's.
func (r *rule) setLimits(limits *algorithm.Rule, subject *binding, terms *Terms, now time.Time) {
	*limits = r.limits
	if r.scope == limiter.TenantScope || r.algorithm.Reports {
		terms = nil // no one owner's terms may move a counter that all of them share, and a breaker has no limit
	}
	if terms != nil && terms.Limits[r.name].holdsAt(now) {
		deal := terms.Limits[r.name]
		*limits = r.limitsUnder(deal)
		subject.clock.expectExpiry(&deal)
	}
	override := r.overrideFor(subject, limits.Limit, now)
	if subject.reading != nil && r.overrideMatches != nil {
		override = r.lowestOverride(*subject, override, limits.Limit, now)
	}
	if override != nil {
		subject.clock.expectExpiry(override)
		agreed := limits.Overage
		if *limits = r.limitsUnder(*override); override.Overage == nil {
			limits.Overage, limits.Leased = agreed, limits.Leased && agreed == 0
		}
	}
	if terms != nil && terms.AnchorDay != nil && limits.Calendar.Cycle == algorithm.Month {
		limits.Calendar.AnchorDay = int(*terms.AnchorDay)
	}
}

// overrideFor lets an alias bring a check under an override only if that lowers its limit.
func (r *rule) overrideFor(subject *binding, limit int64, now time.Time) *Allowance {
	if r.overrideMatches == nil {
		return nil
	}
	exact := *subject
	exact.aliases = 0
	if i, ok := r.overrideMatches.first(exact, func(i int) bool { return r.overrides[i].holdsAt(now) }); ok {
		return &r.overrides[i]
	}
	if subject.aliases == 0 {
		return nil
	}
	lowers := func(i int) bool { return r.overrides[i].holdsAt(now) && int64(*r.overrides[i].Limit) < limit }
	if i, ok := r.overrideMatches.first(*subject, lowers); ok {
		return &r.overrides[i]
	}
	return nil
}

// lowestOverride lets the other readings that fit the rule lower the limit. Nil stands for the usual limit.
func (r *rule) lowestOverride(subject binding, lowest *Allowance, usual int64, now time.Time) *Allowance {
	limitOf := func(a *Allowance) int64 {
		if a == nil {
			return usual
		}
		return int64(*a.Limit)
	}
	for i := range subject.Endpoint.readings {
		subject.reading, subject.patterns = &subject.Endpoint.readings[i], [3]*pattern{}
		if limited, counted := r.classifyReading(&subject); !limited && !counted {
			continue
		}
		override := r.overrideFor(&subject, usual, now)
		// An override for /repos/a%2Fb/** fits only the clean path, and must not be lost for that alone.
		matters := override != nil || subject.Endpoint.dotted || *subject.reading == subject.Endpoint.spelling
		if matters && limitOf(override) < limitOf(lowest) {
			lowest = override
		}
	}
	return lowest
}
