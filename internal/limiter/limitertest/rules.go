package limitertest

import (
	"flag"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

var DailyQuota = EveryAlgorithm(100)["calendar"]

// EveryAlgorithm has rules that pass limit checks at one instant, and are whole a day later. Warm-up
// has no such rule, since it never bursts.
func EveryAlgorithm(limit int64) map[string]algorithm.Rule {
	return map[string]algorithm.Rule{
		"bucket":         BucketOf(limit, Day),
		"fixed window":   WindowOf(limit, Day),
		"calendar":       {Algorithm: algorithm.CalendarWindow, Limit: limit, Calendar: algorithm.Calendar{Cycle: algorithm.Day}},
		"sliding window": {Algorithm: algorithm.SlidingWindow, Limit: limit, Period: Day, Cells: 10},
		"sliding log":    {Algorithm: algorithm.SlidingLog, Limit: limit, Period: Day},
		"concurrency":    SlotsOf(limit, Day),
	}
}

func BucketOf(limit int64, period time.Duration) algorithm.Rule {
	return algorithm.Rule{Algorithm: algorithm.Bucket, Limit: limit, Period: period, Burst: limit}
}

func WindowOf(limit int64, period time.Duration) algorithm.Rule {
	return algorithm.Rule{Algorithm: algorithm.FixedWindow, Limit: limit, Period: period}
}

func SlotsOf(limit int64, ttl time.Duration) algorithm.Rule {
	return algorithm.Rule{Algorithm: algorithm.Concurrency, Limit: limit, TTL: ttl}
}

func WithLimit(rule algorithm.Rule, limit int64) algorithm.Rule {
	rule.Limit = limit
	if rule.Algorithm == algorithm.Bucket {
		rule.Burst = limit
	}
	return rule
}

func WarmUpOf(limit int64, warmup, maxWait time.Duration) algorithm.Rule {
	return algorithm.Rule{Algorithm: algorithm.WarmUp, Limit: limit, Period: time.Second, Warmup: warmup, MaxWait: maxWait}
}

func Microseconds(n int64) time.Duration { return time.Duration(n) * time.Microsecond }

// SeedProperties makes every run try the same cases. To search further: -rapid.seed=0 -rapid.checks=100000.
func SeedProperties() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func Pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// DrawAmount is mostly small, so that limits are reached, and sometimes near the bound of exactness.
func DrawAmount(t *rapid.T, label string) int64 {
	small := rapid.Int64Range(1, 12)
	return rapid.OneOf(small, small, rapid.Int64Range(1, algorithm.MaxAmount), rapid.Int64Range(algorithm.MaxAmount-12, algorithm.MaxAmount)).Draw(t, label)
}

func DrawSpan(t *rapid.T, label string) time.Duration {
	round := rapid.SampledFrom([]int64{1e6, 1e4, 6e7, Day.Microseconds(), algorithm.MaxPeriod.Microseconds(), algorithm.MaxPeriod.Microseconds() - 1})
	return Microseconds(rapid.OneOf(round, rapid.Int64Range(1e4, algorithm.MaxPeriod.Microseconds())).Draw(t, label))
}

// DrawCost leans towards the costs that nearly or just fit.
func DrawCost(t *rapid.T, rule algorithm.Rule) int64 {
	capacity := rule.Capacity()
	return min(Pick(t, "cost", 1, capacity/3+1, capacity/2, capacity, capacity+1, 0, DrawAmount(t, "any cost")), algorithm.MaxAmount)
}

// DrawPause is in proportion to the rule, or most pauses would change either nothing or everything.
func DrawPause(t *rapid.T, rule algorithm.Rule) time.Duration {
	span := max(rule.Period, rule.TTL)
	if rule.Traits().Durable {
		span = 20 * Day
	}
	some := Microseconds(rapid.Int64Range(0, span.Microseconds()).Draw(t, "any pause"))
	return Pick(t, "pause", 0, time.Microsecond, span/16, span/3, some, span-time.Microsecond, span).Truncate(time.Microsecond)
}

// DrawRule goes by the table of algorithms, so a new one is tested without a change here. Gates have histories of their own.
func DrawRule(t *rapid.T) algorithm.Rule {
	limits := slices.DeleteFunc(slices.Clone(algorithm.All), func(a *algorithm.Algorithm) bool { return a.Refusal != "" })
	shape := algorithm.Rule{Algorithm: Pick(t, "algorithm", limits...).Kind}
	if shape.Traits().Durable {
		shape.Calendar.Cycle = Pick(t, "cycle", algorithm.Day, algorithm.Week, algorithm.Month, algorithm.Year)
	} else if uses(shape, "period") {
		shape.Period = DrawSpan(t, "period")
	}
	if uses(shape, "cells") {
		shape.Cells = rapid.Int64Range(1, algorithm.MaxCells).Draw(t, "cells")
	}
	return DrawEdit(t, shape)
}

func uses(rule algorithm.Rule, field string) bool {
	return slices.Contains(rule.Traits().Needs, field) || slices.Contains(rule.Traits().Takes, field)
}

// DrawEdit draws anew everything that may change while a counter lives.
func DrawEdit(t *rapid.T, rule algorithm.Rule) algorithm.Rule {
	if rule.Limit = DrawAmount(t, "limit"); uses(rule, "burst") {
		rule.Burst = Pick(t, "burst", rule.Limit, 1, DrawAmount(t, "any burst"))
		rule.Borrow = uses(rule, "borrow") && Pick(t, "borrow", false, false, true)
	}
	if uses(rule, "max_wait") {
		rule.MaxWait = Pick(t, "max wait", 0, 0, rule.Period, DrawSpan(t, "any wait"))
	}
	if uses(rule, "warmup") {
		rule.Warmup = Pick(t, "warmup", rule.Period, DrawSpan(t, "any warmup"))
	}
	if uses(rule, "timezone") {
		rule.Calendar.Zone = Pick(t, "zone", "", "America/Santiago", "Pacific/Kiritimati", "Asia/Kathmandu")
		rule.Calendar.AnchorDay = Pick(t, "anchor day", 0, 15, 31)
	}
	if uses(rule, "ttl") {
		rule.Limit, rule.TTL = rapid.Int64Range(1, 4).Draw(t, "slots"), DrawSpan(t, "ttl")
	}
	return rule
}
