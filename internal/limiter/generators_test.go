package limiter

import (
	"time"

	"pgregory.net/rapid"
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawAmount is mostly small, so that limits are reached, and sometimes near the bound of exactness.
func drawAmount(t *rapid.T, label string) int64 {
	small := rapid.Int64Range(1, 12)
	return rapid.OneOf(small, small, rapid.Int64Range(1, MaxAmount), rapid.Int64Range(MaxAmount-12, MaxAmount)).Draw(t, label)
}

func drawSpan(t *rapid.T, label string) time.Duration {
	round := rapid.SampledFrom([]int64{1e6, 1e4, 6e7, day.Microseconds(), MaxPeriod.Microseconds(), MaxPeriod.Microseconds() - 1})
	return microseconds(rapid.OneOf(round, rapid.Int64Range(1e4, MaxPeriod.Microseconds())).Draw(t, label))
}

// drawCost leans towards the costs that nearly or just fit.
func drawCost(t *rapid.T, rule Rule) int64 {
	capacity := rule.Capacity()
	return min(pick(t, "cost", 1, capacity/3+1, capacity/2, capacity, capacity+1, 0, drawAmount(t, "any cost")), MaxAmount)
}

func drawRule(t *rapid.T) Rule {
	// The bucket is the default, and has the most arithmetic.
	shape := Rule{Algorithm: pick(t, "algorithm",
		Bucket, WarmUp, SlidingLog, SlidingWindow, Concurrency, FixedWindow, CalendarWindow, Bucket)}
	if shape.Algorithm != CalendarWindow && shape.Algorithm != Concurrency {
		shape.Period = drawSpan(t, "period")
	}
	switch shape.Algorithm {
	case SlidingWindow:
		shape.Cells = rapid.Int64Range(1, MaxCells).Draw(t, "cells")
	case CalendarWindow:
		shape.Calendar.Cycle = pick(t, "cycle", Day, Week, Month, Year)
	default:
	}
	return drawEdit(t, shape)
}

func drawEverydayBucket(t *rapid.T) Rule {
	amount, period := rapid.Int64Range(1, 40), pick(t, "period", time.Second, 10*milli, 1234567*micro, time.Hour)
	return Rule{
		Algorithm: Bucket, Period: period, Limit: amount.Draw(t, "limit"), Burst: amount.Draw(t, "burst"),
		Borrow: pick(t, "borrow", false, false, true), MaxWait: pick(t, "max wait", 0, 0, period/3, period),
	}
}

// drawEdit draws anew everything that may change while a counter lives.
func drawEdit(t *rapid.T, rule Rule) Rule {
	rule.Limit = drawAmount(t, "limit")
	switch rule.Algorithm {
	case Bucket:
		rule.Burst = pick(t, "burst", rule.Limit, 1, drawAmount(t, "any burst"))
		rule.Borrow = pick(t, "borrow", false, false, true)
		rule.MaxWait = pick(t, "max wait", 0, 0, rule.Period, drawSpan(t, "any wait"))
	case WarmUp:
		rule.Warmup = pick(t, "warmup", rule.Period, drawSpan(t, "any warmup"))
		rule.MaxWait = pick(t, "max wait", 0, rule.Period, drawSpan(t, "any wait"))
	case CalendarWindow:
		rule.Calendar.Zone = pick(t, "zone", "", "America/Santiago", "Pacific/Kiritimati", "Asia/Kathmandu")
		rule.Calendar.AnchorDay = pick(t, "anchor day", 0, 15, 31)
	case Concurrency:
		rule.Limit, rule.TTL = rapid.Int64Range(1, 4).Draw(t, "slots"), drawSpan(t, "ttl")
	default:
	}
	return rule
}

// drawPause is in proportion to the rule, or most pauses would change either nothing or everything.
func drawPause(t *rapid.T, rule Rule) time.Duration {
	span := max(rule.Period, rule.TTL)
	if rule.Algorithm == CalendarWindow {
		span = 20 * day
	}
	some := microseconds(rapid.Int64Range(0, span.Microseconds()).Draw(t, "any pause"))
	return pick(t, "pause", 0, micro, span/16, span/3, some, span-micro, span).Truncate(micro)
}
