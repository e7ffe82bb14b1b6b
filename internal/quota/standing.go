package quota

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Standing is how one subject's counters stand.
type Standing struct {
	Plan  string         `json:"plan" validate:"required"`
	Owner string         `json:"owner" validate:"required"`
	Rules []RuleStanding `json:"rules" validate:"required"`
	// The rules that matched but lacked a value for their by.
	Skipped []string `json:"skipped,omitzero"`
	// The counter store did not answer, so these are only this node's figures.
	Degraded bool `json:"degraded,omitzero"`
} // @name Standing

// Counter says which counter is meant.
type Counter struct {
	// The rule's name.
	Name string `json:"name" validate:"required"`
	// Whose counter it is, such as "user=42". Left out for a rule with one counter.
	Subject string `json:"subject,omitzero"`
	// What the rule counts by.
	By []string `json:"by,omitzero"`
	// Present if all owners share this counter, so that its figures are not this owner's alone.
	Scope string `json:"scope,omitzero" enums:"tenant"`
} // @name Counter

func (a *attempt) counter(i int) Counter {
	applied := &a.selection.Applied[i]
	return Counter{Name: applied.Name, Subject: applied.Subject(), By: applied.By(), Scope: scopeNames[a.selection.Claims[i].Scope]}
}

// RuleStanding is how one counter stands.
type RuleStanding struct {
	Counter
	Unit  string `json:"unit,omitzero"`
	Limit int64  `json:"limit" validate:"required" format:"int64"`
	// Rounded up. It may be above the limit, after a cut or a settlement.
	Used      int64 `json:"used" validate:"required" format:"int64"`
	Remaining int64 `json:"remaining" validate:"required" format:"int64"`
	// When the counter is whole again; for a calendar, the end of its cycle.
	ResetsAt time.Time `json:"resets_at" validate:"required" format:"date-time"`
	Shadow   bool      `json:"shadow,omitzero"`
	Beyond
	// For a calendar: when its present cycle began.
	StartedAt time.Time `json:"started_at,omitzero" format:"date-time"`
	// For a rule with credits or overage: how much of used the limit has met, and how much overage it allows.
	Included     *int64 `json:"included,omitzero" format:"int64"`
	OverageLimit int64  `json:"overage_limit,omitzero" format:"int64"`
	// When the subject's ban under this rule ends.
	BannedUntil time.Time `json:"banned_until,omitzero" format:"date-time"`
	// For a breaker.
	State string `json:"state,omitzero" enums:"closed,open,half_open"`
	// For a waiting room, whose used is the visitors inside: how many are in its queue.
	Waiting *int64 `json:"waiting,omitzero" format:"int64"`
} // @name RuleStanding

// The default scope is left out of an answer.
var scopeNames = map[limiter.Scope]string{limiter.TenantScope: "tenant"}

// Inspect reads the counters that a check would touch, and charges nothing.
func (s *Service) Inspect(ctx context.Context, caller catalog.Caller, check *Check) (*Standing, error) {
	a, err := s.countersOf(caller, check)
	if err != nil {
		return nil, err
	}
	if _, err := s.admit(caller.TenantID, 1, a.at); err != nil {
		return nil, err
	}
	if s.counters.Decide(ctx, &a.work); a.work.Err != nil {
		return nil, a.work.Err
	}
	a.applyBans()
	return a.standing(), nil
}

func (a *attempt) standing() *Standing {
	standing := &Standing{Plan: a.caller.PlanName, Owner: a.caller.Owner, Skipped: a.selection.Skipped, Degraded: a.work.Result.Degraded}
	for i, verdict := range a.verdicts() {
		claim, applied := &a.selection.Claims[i], &a.selection.Applied[i]
		rule := RuleStanding{
			Counter: a.counter(i), Unit: applied.Unit, Shadow: applied.Shadow, Beyond: beyondOf(claim, &verdict), OverageLimit: claim.Rule.Overage,
			Limit: limitOf(claim), Used: max(verdict.Used, 0), Remaining: claim.Remaining(&verdict), ResetsAt: ResetTime(&claim.Rule, verdict, a.at),
		}
		if funds, ok := FundsOf(claim, &verdict); ok {
			rule.Included = &funds.Included
		}
		if claim.Rule.Traits().Durable {
			rule.StartedAt = claim.Rule.Calendar.Start(a.at).UTC()
		}
		a.addGates(&rule, i, &verdict)
		standing.Rules = append(standing.Rules, rule)
	}
	return standing
}

func (a *attempt) addGates(rule *RuleStanding, i int, verdict *limiter.Verdict) {
	claim := &a.selection.Claims[i]
	if rule.State = breakerState(claim, verdict); claim.Rule.Traits().HasVisitors && verdict.Detail != nil {
		rule.Waiting = new(verdict.Detail.Visit().Waiting)
	}
	if ban := a.banOf(i); ban != nil {
		rule.BannedUntil = a.at.Add(ban.Left).Truncate(time.Millisecond).UTC()
	}
}

// ResetTime is when a counter that was read at now is whole again.
func ResetTime(rule *algorithm.Rule, verdict limiter.Verdict, now time.Time) time.Time {
	switch {
	case rule.Calendar.Cycle == "":
		return now.Add(verdict.Reset + time.Millisecond - 1).Truncate(time.Millisecond).UTC()
	case verdict.Used == 0:
		return rule.Calendar.End(now).UTC()
	}
	// A cycle ends on a quarter of an hour; the rest is the gap between our clock and the store's.
	return now.Add(verdict.Reset).Round(15 * time.Minute).UTC()
}

func (s *Service) countersOf(caller catalog.Caller, check *Check) (*attempt, error) {
	a := &attempt{caller: caller, at: s.now()}
	if err := check.parse(&a.request, caller.Account); err != nil {
		return nil, err
	}
	a.selection = caller.Plan.Counters(&a.request.Request, a.context())
	a.work = limiter.Check{Owner: caller.Counters, Claims: a.selection.Work(), DryRun: true}
	return a, nil
}
