package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	shortest = wire.Duration(minPeriod)
	longest  = wire.Duration(algorithm.MaxPeriod)
)

func algorithmNamed(name string) (*algorithm.Algorithm, error) {
	if found := algorithm.Named(name); found != nil {
		return found, nil
	}
	var names []string
	for _, a := range algorithm.All {
		names = append(names, a.Name)
	}
	return nil, invalid("algorithm", "must be one of %s, not %q", strings.Join(names, ", "), wire.Excerpt(name))
}

type givenField struct {
	name  string
	given bool
}

func validateFields(a *algorithm.Algorithm, spec *RuleSpec) error {
	for _, f := range []givenField{
		{"period", spec.Period != ""}, {"burst", spec.Burst != nil}, {"max_wait", spec.MaxWait != nil},
		{"borrow", spec.Borrow != nil}, {"warmup", spec.Warmup != nil}, {"cells", spec.Cells != nil},
		{"timezone", spec.Timezone != ""}, {"anchor_day", spec.AnchorDay != nil}, {"ttl", spec.TTL != nil},
		{"unit", spec.Unit != ""}, {"sync", spec.Sync == "leased"}, {"credits", valueOr(spec.Credits, false)}, {"overage", spec.Overage != nil},
		{"min_calls", spec.MinCalls != nil}, {"error_ratio", spec.ErrorRatio != nil}, {"slow", spec.Slow != nil}, {"slow_ratio", spec.SlowRatio != nil},
		{"open_for", spec.OpenFor != nil}, {"probes", spec.Probes != nil}, {"opens_at", spec.OpensAt != nil}, {"max_queue", spec.MaxQueue != nil},
	} {
		switch needed := slices.Contains(a.Needs, f.name); {
		case needed && !f.given:
			return invalid(f.name, "is required for %s", a.Name)
		case f.given && !needed && !slices.Contains(a.Takes, f.name):
			return invalid(f.name, "is not used by %s", a.Name)
		}
	}
	if spec.Price != nil && !slices.Contains(a.Takes, "unit") {
		return invalid("price", "is not used by %s", a.Name)
	}
	return cmp.Or(
		between("max_wait", spec.MaxWait, 0, longest),
		between("warmup", spec.Warmup, wire.Duration(time.Millisecond), longest),
		between("cells", spec.Cells, 1, algorithm.MaxCells),
		between("anchor_day", spec.AnchorDay, 1, 31),
		between("ttl", spec.TTL, shortest, longest),
	)
}

func (r *rule) compileLimits(spec *RuleSpec) (err error) {
	if r.algorithm, err = algorithmNamed(spec.Algorithm); err != nil {
		return err
	}
	if err = validateFields(r.algorithm, spec); err != nil {
		return err
	}
	defaults := &r.algorithm.Defaults
	r.limits = algorithm.Rule{
		Algorithm: r.algorithm.Kind,
		Leased:    spec.Sync == "leased",
		Billed:    r.algorithm.Durable && len(spec.By) == 0 && spec.Scope != "tenant",
		Credits:   valueOr(spec.Credits, false),
		Borrow:    valueOr(spec.Borrow, defaults.Borrow),
		Cells:     int64(valueOr(spec.Cells, wire.Count(defaults.Cells))),
		MaxWait:   time.Duration(valueOr(spec.MaxWait, wire.Duration(defaults.MaxWait))),
		Warmup:    time.Duration(valueOr(spec.Warmup, wire.Duration(defaults.Warmup))),
		TTL:       time.Duration(valueOr(spec.TTL, wire.Duration(defaults.TTL))),
	}
	if r.algorithm.Durable {
		r.limits.Calendar, err = parseCalendar(spec)
	} else if spec.Period != "" {
		r.limits.Period, err = parsePeriod(spec.Period)
	}
	limit, badGate := r.compileGate(spec)
	own := Allowance{Limit: limit, Burst: spec.Burst, Overage: spec.Overage}
	if err = cmp.Or(err, badGate, r.validateAllowance(own), r.validateCredits(spec)); err != nil {
		return err
	}
	r.limits = r.limitsUnder(own)
	return nil
}

func (r *rule) validateCredits(spec *RuleSpec) error {
	switch limits := &r.limits; {
	case limits.Credits && !limits.Billed:
		return invalid("credits", "belong to one owner, so the rule can have neither by nor the scope tenant")
	case limits.Leased && (limits.Credits || spec.Overage != nil):
		return invalid("sync", "must be exact for a rule with credits or overage")
	}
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

func parseCalendar(spec *RuleSpec) (algorithm.Calendar, error) {
	calendar := algorithm.Calendar{
		Cycle: algorithm.Cycle(spec.Period), Zone: spec.Timezone, AnchorDay: int(valueOr(spec.AnchorDay, 0)),
	}
	if err := oneOf("period", string(spec.Period), "day", "week", "month", "year"); err != nil {
		return calendar, err
	}
	if spec.AnchorDay != nil && calendar.Cycle != algorithm.Month {
		return calendar, invalid("anchor_day", "is used only with the period month")
	}
	_, err := loadZone(spec.Timezone)
	return calendar, err
}

// loadZone refuses the host's own zone, which could differ from node to node.
func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || strings.HasPrefix(strings.ToLower(name), "local") {
		return nil, badZone(name)
	}
	return zone, nil
}

func badZone(name string) error {
	return invalid("timezone", `must be an IANA zone such as "Asia/Shanghai", not %q`, wire.Excerpt(name))
}
