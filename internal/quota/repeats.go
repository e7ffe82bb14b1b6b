package quota

import (
	"fmt"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	// longestRepeat bounds how long a client misses a refund, a reset or a raised limit.
	longestRepeat = time.Second
	// MaxReports is the most entries that one report of rejections may have.
	MaxReports = 1000
	maxRepeats = 1_000_000_000
)

var repeatableReasons = []Reason{RateLimited, CostExceedsLimit, Banned}

// Repeated tells of identical checks that a client has refused by itself.
type Repeated struct {
	Check Check `json:"check"`
	// The rule and the reason of the rejection that had repeat_for_ms.
	Rule   string `json:"rule"`
	Reason Reason `json:"reason" validate:"required"`
	// From 1 to 10^9.
	Count wire.Count `json:"count" validate:"required" swaggertype:"integer" format:"int64"`
} // @name RepeatedRejection

// offer tells a client what it may decide by itself.
func (a *attempt) offer(d *Decision) {
	if d.Allowed {
		d.Leasable = a.leasable() && d.WaitMs == 0 && !d.Degraded
	} else if a.repeatable(d) {
		d.RepeatForMs = a.repeatForMs(d)
	}
}

// plain rules out checks that need a record in the store, or its true figures.
func (r *request) plain() bool {
	return !r.dryRun && !r.reserve && !r.record && r.idempotencyKey == ""
}

// repeatable leaves out slots and gates, whose answer can change at any moment.
func (a *attempt) repeatable(d *Decision) bool {
	if d.Degraded || !a.request.plain() || !slices.Contains(repeatableReasons, d.Reason) {
		return false
	}
	for i := range a.selection.Claims {
		if rule := &a.selection.Claims[i].Rule; rule.Traits().TakesTicket || rule.Gate != nil {
			return false
		}
	}
	return len(a.selection.Bans) == 0 || d.Reason == Banned && !slices.ContainsFunc(a.work.Result.Verdicts[len(a.selection.Claims):], struck)
}

func struck(ban limiter.Verdict) bool { return ban.Detail != nil && ban.Detail.Ban().Struck }

// repeatForMs ends with a ban too, since the rejections after it count toward the next.
func (a *attempt) repeatForMs(d *Decision) int64 {
	ms := longestRepeat.Milliseconds()
	if d.RetryAfterMs > 0 {
		ms = min(ms, d.RetryAfterMs)
	}
	for _, ban := range a.bans {
		ms = min(ms, ban.Left.Milliseconds())
	}
	return ms
}

// ReportRejections counts the checks that a client has refused by itself. It asks no counter, and counts nothing
// if any entry is not valid.
func (s *Service) ReportRejections(caller catalog.Caller, reports []Repeated) (err error) {
	now, attempts := s.now(), make([]*attempt, len(reports))
	if _, err = s.admit(caller.TenantID, len(reports), now); err != nil {
		return err
	}
	for i := range reports {
		if attempts[i], err = reports[i].attempt(caller, now); err != nil {
			return fault.Within(err, fmt.Sprintf("/rejections/%d", i), fmt.Sprintf("rejections[%d]", i))
		}
	}
	for i, a := range attempts {
		outcome := a.outcomeOf(a.blame(&reports[i]))
		outcome.More, outcome.Reported, outcome.Span = int64(reports[i].Count)-1, true, longestRepeat
		for _, listener := range s.listeners {
			listener.Decided(&outcome)
		}
	}
	return nil
}

func (r *Repeated) attempt(caller catalog.Caller, now time.Time) (*attempt, error) {
	switch {
	case r.Count < 1 || r.Count > maxRepeats:
		return nil, fault.At("/count", "count must be from 1 to 10^9")
	case !slices.Contains(repeatableReasons, r.Reason):
		return nil, fault.At("/reason", "reason must be rate_limited, cost_exceeds_limit or banned")
	}
	a := &attempt{caller: caller, at: now}
	if err := r.Check.parse(&a.request, caller.Account); err != nil {
		return nil, fault.Within(err, "/check", "check")
	}
	a.selection = caller.Plan.Select(&a.request.Request, a.context())
	return a, nil
}

// blame rebuilds a rejection, without its figures. A rule that no longer applies is left out of it.
func (a *attempt) blame(report *Repeated) *Decision {
	d := &Decision{Reason: report.Reason, Plan: a.caller.PlanName, Owner: a.caller.Owner, Skipped: a.selection.Skipped}
	for i := range a.selection.Applied {
		applied := &a.selection.Applied[i]
		blamed := applied.Name == report.Rule && a.selection.Claims[i].Role == limiter.Enforce
		if blamed {
			d.Rule = applied.Name
		}
		d.Rules = append(d.Rules, RuleDecision{Name: applied.Name, Allowed: !blamed, Shadow: applied.Shadow})
		a.work.Result.Verdicts = append(a.work.Result.Verdicts, limiter.Verdict{Allowed: !blamed})
	}
	return d
}
