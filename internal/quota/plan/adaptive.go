package plan

import (
	"cmp"
	"maps"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	fallFactor    = 0.8
	risePerSecond = 0.05
)

// Report is how the protected system is doing.
type Report struct {
	LatencyMs *float64 `json:"latency_ms,omitzero"`
	// A share from 0 to 1.
	CPU *float64 `json:"cpu,omitzero"`
	// A share from 0 to 1.
	Memory *float64 `json:"memory,omitzero"`
} // @name LoadReport

// Validate reports the first thing wrong with the report.
func (r Report) Validate() error {
	switch {
	case r == Report{}:
		return fault.At("", "give at least one of latency_ms, cpu and memory")
	case valueOr(r.LatencyMs, 0) < 0:
		return invalid("latency_ms", "must not be negative")
	}
	return cmp.Or(between("cpu", r.CPU, 0, 1), between("memory", r.Memory, 0, 1))
}

// Load is the last fall of each adaptive rule of a plan, by name. The climb since then follows from
// the time, so nodes agree without a ticker, and healthy reports need no write.
type Load map[string]Fall

// Fall is a lowering of an adaptive rule's limit.
type Fall struct {
	// Share of the limit that was left.
	Share float64 `json:"share"`
	// Second is the Unix second in which it fell.
	Second int64 `json:"second"`
}

type adaptive struct {
	AdaptiveSpec
	lowestShare float64
}

func (r *rule) compileAdaptive(spec *RuleSpec) error {
	a := spec.Adaptive
	if a == nil {
		return nil
	}
	if a.TargetLatency == nil && a.MaxCPU == nil && a.MaxMemory == nil {
		return invalid("adaptive", "needs at least one of target_latency, max_cpu and max_memory")
	}
	r.adaptive = &adaptive{*a, float64(valueOr(a.Min, 1)) / float64(max(r.limits.Limit, 1))}
	return within(cmp.Or(
		between("min", a.Min, 0, wire.Count(r.limits.Limit)),
		between("target_latency", a.TargetLatency, wire.Duration(time.Microsecond), longest),
		between("max_cpu", a.MaxCPU, 0, 1),
		between("max_memory", a.MaxMemory, 0, 1),
	), "adaptive")
}

func (a *adaptive) distressedBy(report Report) bool {
	past := func(signal, target *float64) bool { return signal != nil && target != nil && *signal > *target }
	var targetMs *float64
	if a.TargetLatency != nil {
		targetMs = new(float64(*a.TargetLatency) / float64(time.Millisecond))
	}
	return past(report.LatencyMs, targetMs) || past(report.CPU, a.MaxCPU) || past(report.Memory, a.MaxMemory)
}

// share is the part of its limit that the rule allows now: it has risen for each whole second
// without a fall.
func (r *rule) share(load Load, now time.Time) float64 {
	if r.adaptive == nil {
		return 1
	}
	fall, ok := load[r.name]
	if !ok {
		return 1
	}
	calmSeconds := max(now.Unix()-fall.Second-1, 0)
	return min(max(fall.Share+float64(calmSeconds)*risePerSecond, r.adaptive.lowestShare), 1)
}

// Observe returns the load after a report, and whether it differs. It does not modify load.
func (p *Plan) Observe(load Load, report Report, now time.Time) (Load, bool) {
	next := Load{}
	for _, r := range p.rules {
		if r.adaptive == nil {
			continue
		}
		if fall, ok := load[r.name]; ok {
			next[r.name] = fall
		}
		if r.adaptive.distressedBy(report) && now.Unix() > load[r.name].Second {
			next[r.name] = Fall{Share: max(r.share(load, now)*fallFactor, r.adaptive.lowestShare), Second: now.Unix()}
		}
	}
	return next, !maps.Equal(next, load)
}

// AdaptiveLimit is where an adaptive rule stands.
type AdaptiveLimit struct {
	Name string `json:"name" validate:"required"`
	// The limit in the plan.
	Limit int64 `json:"limit" validate:"required" format:"int64"`
	// The limit in force.
	EffectiveLimit int64 `json:"effective_limit" validate:"required" format:"int64"`
} // @name AdaptiveLimit

// AdaptiveLimits lists the plan's adaptive rules, in order.
func (p *Plan) AdaptiveLimits(load Load, now time.Time) []AdaptiveLimit {
	var limits []AdaptiveLimit
	for _, r := range p.rules {
		if r.adaptive != nil {
			limits = append(limits, AdaptiveLimit{r.name, r.limits.Limit, r.limits.Scaled(r.share(load, now)).Limit})
		}
	}
	return limits
}
