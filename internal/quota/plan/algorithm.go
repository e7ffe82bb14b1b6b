package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/wire"
)

// algorithm ties a name in a plan to the limiter's arithmetic.
type algorithm struct {
	name string
	kind limiter.Algorithm
	// The fields that it needs beside limit, and those that it may have. Any other is an error.
	needs, takes []string
	// paces says that burst defaults to 1 and that any cost may pass on one token.
	paces bool
}

var algorithms = []*algorithm{
	{name: "token_bucket", kind: limiter.Bucket, needs: []string{"period"}, takes: []string{"unit", "burst", "max_wait", "borrow", "sync"}},
	{name: "leaky_bucket", kind: limiter.Bucket, needs: []string{"period", "max_wait"}, takes: []string{"unit", "burst"}, paces: true},
	{name: "warm_up", kind: limiter.WarmUp, needs: []string{"period", "warmup", "max_wait"}, takes: []string{"unit"}},
	{name: "fixed_window", kind: limiter.FixedWindow, needs: []string{"period"}, takes: []string{"unit", "sync"}},
	{name: "sliding_window", kind: limiter.SlidingWindow, needs: []string{"period"}, takes: []string{"unit", "cells"}},
	{name: "sliding_log", kind: limiter.SlidingLog, needs: []string{"period"}, takes: []string{"unit"}},
	{name: "calendar", kind: limiter.CalendarWindow, needs: []string{"period"}, takes: []string{"unit", "timezone", "anchor_day", "sync"}},
	{name: "concurrency", kind: limiter.Concurrency, takes: []string{"ttl"}},
}

const (
	defaultCells = 10
	defaultTTL   = wire.Duration(30 * time.Second)
	shortest     = wire.Duration(minPeriod)
	longest      = wire.Duration(limiter.MaxPeriod)
)

func algorithmNamed(name string) (*algorithm, error) {
	var names []string
	for _, a := range algorithms {
		if name == "" || a.name == name {
			return a, nil
		}
		names = append(names, a.name)
	}
	return nil, invalid("algorithm", "must be one of %s, not %q", strings.Join(names, ", "), wire.Excerpt(name))
}

func (a *algorithm) validateFields(spec *RuleSpec) error {
	for _, f := range []struct {
		name  string
		given bool
	}{
		{"period", spec.Period != ""}, {"burst", spec.Burst != nil}, {"max_wait", spec.MaxWait != nil},
		{"borrow", spec.Borrow != nil}, {"warmup", spec.Warmup != nil}, {"cells", spec.Cells != nil},
		{"timezone", spec.Timezone != ""}, {"anchor_day", spec.AnchorDay != nil}, {"ttl", spec.TTL != nil},
		{"unit", spec.Unit != ""}, {"sync", spec.Sync == "leased"},
	} {
		switch needed := slices.Contains(a.needs, f.name); {
		case needed && !f.given:
			return invalid(f.name, "is required for %s", a.name)
		case f.given && !needed && !slices.Contains(a.takes, f.name):
			return invalid(f.name, "is not used by %s", a.name)
		}
	}
	return cmp.Or(
		between("max_wait", spec.MaxWait, 0, longest),
		between("warmup", spec.Warmup, wire.Duration(time.Millisecond), longest),
		between("cells", spec.Cells, 1, limiter.MaxCells),
		between("anchor_day", spec.AnchorDay, 1, 31),
		between("ttl", spec.TTL, shortest, longest),
	)
}

func (r *rule) compileLimits(spec *RuleSpec) (err error) {
	if r.algorithm, err = algorithmNamed(spec.Algorithm); err != nil {
		return err
	}
	if err = r.algorithm.validateFields(spec); err != nil {
		return err
	}
	r.limits = limiter.Rule{
		Algorithm: r.algorithm.kind,
		Borrow:    valueOr(spec.Borrow, r.algorithm.paces),
		MaxWait:   time.Duration(valueOr(spec.MaxWait, 0)),
		Leased:    spec.Sync == "leased",
		Warmup:    time.Duration(valueOr(spec.Warmup, 0)),
	}
	switch r.algorithm.kind {
	case limiter.CalendarWindow:
		r.limits.Calendar, err = parseCalendar(spec)
	case limiter.Concurrency:
		r.limits.TTL = time.Duration(valueOr(spec.TTL, defaultTTL))
	case limiter.SlidingWindow:
		r.limits.Cells = int64(valueOr(spec.Cells, defaultCells))
		fallthrough
	default:
		r.limits.Period, err = parsePeriod(spec.Period)
	}
	own := Allowance{Limit: spec.Limit, Burst: spec.Burst}
	if err = cmp.Or(err, r.validateAllowance(own)); err != nil {
		return err
	}
	r.limits = r.limitsUnder(own)
	return nil
}

func parsePeriod(text wire.Text) (time.Duration, error) {
	period, err := wire.ParseDuration(string(text))
	if err != nil {
		return 0, invalid("period", "%v, not %q; day, week, month and year are for the calendar algorithm",
			err, wire.Excerpt(string(text)))
	}
	return time.Duration(period), between("period", &period, shortest, longest)
}

func parseCalendar(spec *RuleSpec) (limiter.Calendar, error) {
	calendar := limiter.Calendar{
		Cycle: limiter.Cycle(spec.Period), Zone: spec.Timezone, AnchorDay: int(valueOr(spec.AnchorDay, 0)),
	}
	if err := oneOf("period", string(spec.Period), "day", "week", "month", "year"); err != nil {
		return calendar, err
	}
	if spec.AnchorDay != nil && calendar.Cycle != limiter.Month {
		return calendar, invalid("anchor_day", "is used only with the period month")
	}
	// The host's own zone could differ from node to node.
	if _, err := time.LoadLocation(spec.Timezone); err != nil || strings.HasPrefix(strings.ToLower(spec.Timezone), "local") {
		return calendar, invalid("timezone", `must be an IANA zone such as "Asia/Shanghai", not %q`, wire.Excerpt(spec.Timezone))
	}
	return calendar, nil
}
