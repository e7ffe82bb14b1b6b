package alerting

import (
	"cmp"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Measure is what a quota alert looks at.
type Measure string // @name AlertMeasure

// The measures. Usage is stored and shown as no measure.
const (
	Usage   Measure = "usage"
	Balance Measure = "balance"
	Overage Measure = "overage"
)

// beyondQuota is in the type column of an alert on a balance or on overage. Nodes of the first release load the alerts
// of the type quota, and could not read these.
const beyondQuota = "beyond_quota"

// level is how a calendar counter stands.
type level struct {
	used, limit int64
	algorithm.Funds
}

func levelOf(claim *limiter.Claim, verdict *limiter.Verdict) level {
	funds, _ := quota.FundsOf(claim, verdict)
	return level{verdict.Used, claim.Rule.Limit, funds}
}

// less is the level without the last part of its usage.
func (l level) less(amount int64) level {
	overage := min(amount, l.Overage)
	if l.used, l.Overage = l.used-amount, l.Overage-overage; l.Included >= l.limit {
		l.Balance += amount - overage
	}
	return l
}

func (c *Condition) measures(rule *algorithm.Rule) bool {
	if c.Type == Breaker {
		return rule.Algorithm == algorithm.Breaker
	}
	switch c.On {
	case Balance:
		return rule.Credits
	case Overage:
		return rule.Credits || rule.Overage > 0
	}
	return rule.Traits().Durable && rule.Limit > 0
}

func (c *Condition) reachedAt(l level) bool {
	switch c.On {
	case Balance:
		return l.Grants > 0 && l.Balance < c.Below // an owner who has never had credit is not running out of it
	case Overage:
		return l.Overage > 0
	}
	return float64(l.used)/float64(l.limit) >= c.Threshold
}

// line is part of a crossing's key. A counter may cross again under a new one: another limit, or after another grant.
func (c *Condition) line(l level) int64 {
	if c.On == "" {
		return l.limit
	}
	return l.limit + l.Grants
}

// show fills in the figures of a notice.
func (c *Condition) show(use *QuotaUse, l level) {
	if use.Used = l.used; c.On != "" {
		use.On, use.Credits, use.Overage = c.On, &l.Balance, &l.Overage
	}
}

func (f *Fields) applyMeasure(s *Settings) error {
	on := Measure(strings.ToLower(strings.TrimSpace(string(f.On.Onto(s.On)))))
	if on == Usage {
		on = ""
	}
	if on != s.On {
		s.On, s.Threshold, s.Below = on, 0, 0
	}
	switch on {
	case "":
		if s.Threshold = changed(f.Threshold, cmp.Or(s.Threshold, defaultQuotaShare), defaultQuotaShare); s.Threshold <= 0 || s.Threshold > 1 {
			return fault.At("/threshold", "threshold must be a share above 0 and up to 1, such as 0.8 for 80%%")
		}
	case Balance:
		if s.Below = int64(f.Below.Onto(wire.Count(s.Below))); s.Below < 1 || s.Below > algorithm.MaxAmount {
			return fault.At("/below", "below must be the balance, from 1 to 10^12, under which the alert fires")
		}
	case Overage:
	default:
		return fault.At("/on", "on must be usage, balance or overage, not %q", wire.Excerpt(string(on)))
	}
	switch {
	case on != "" && f.Threshold.To.Value != 0:
		return fault.At("/threshold", "threshold is not used by an alert on %s", on)
	case on != Balance && f.Below.To.Set:
		return fault.At("/below", `below is only for an alert with "on": "balance"`)
	}
	return nil
}
