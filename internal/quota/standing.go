package quota

import (
	"context"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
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

// RuleStanding is how one counter stands.
type RuleStanding struct {
	Name string `json:"name" validate:"required"`
	// Whose counter it is, such as "user=42". Left out for a rule with one counter.
	Subject string `json:"subject,omitzero"`
	Unit    string `json:"unit,omitzero"`
	Limit   int64  `json:"limit" validate:"required" format:"int64"`
	// Rounded up. It may be above the limit, after a cut or a settlement.
	Used      int64 `json:"used" validate:"required" format:"int64"`
	Remaining int64 `json:"remaining" validate:"required" format:"int64"`
	// When the counter is whole again; for a calendar, the end of its cycle.
	ResetsAt time.Time `json:"resets_at" validate:"required" format:"date-time"`
	Shadow   bool      `json:"shadow,omitzero"`
	// Present if all owners share this counter, so that its figures are not this owner's alone.
	Scope string `json:"scope,omitzero" enums:"tenant"`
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
	standing := &Standing{Plan: caller.PlanName, Owner: caller.Owner, Skipped: a.selection.Skipped, Degraded: a.work.Result.Degraded}
	for i, verdict := range a.work.Result.Verdicts {
		rule, applied := &a.selection.Claims[i].Rule, &a.selection.Applied[i]
		standing.Rules = append(standing.Rules, RuleStanding{
			Scope: scopeNames[a.selection.Claims[i].Scope], Name: applied.Name, Subject: applied.Subject(), Unit: applied.Unit, Shadow: applied.Shadow,
			Limit: rule.Capacity(), Used: verdict.Used, Remaining: rule.Remaining(verdict.Used), ResetsAt: ResetTime(rule, verdict, a.at),
		})
	}
	return standing, nil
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

// Reset forgets counters that a check would touch, and returns their rules' names. If only is not
// empty, it names the rules to reset.
func (s *Service) Reset(ctx context.Context, caller catalog.Caller, check *Check, only []string) ([]string, error) {
	a, err := s.countersOf(caller, check)
	if err != nil {
		return nil, err
	}
	names, claims, err := a.toReset(only)
	if err != nil {
		return nil, err
	}
	if err := s.counters.Reset(ctx, caller.Counters, claims); err != nil {
		return nil, err
	}
	return names, s.announceReset(ctx, &caller.Holder, claims)
}

// toReset spares a counter that is wider than what was asked about, unless its rule is named: freeing one
// user must not hand the whole owner a new month, nor freeing one owner the whole tenant.
func (a *attempt) toReset(only []string) (names []string, claims []limiter.Claim, err error) {
	somebody := a.request.User != "" || a.request.IP.IsValid() || len(a.request.Attrs) > 0
	for i, applied := range a.selection.Applied {
		claim := a.selection.Claims[i]
		wider := applied.Subject() == "" && (somebody || claim.Scope == limiter.TenantScope)
		if slices.Contains(only, applied.Name) || len(only) == 0 && !wider {
			names, claims = append(names, applied.Name), append(claims, claim)
		}
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, nil, fault.New(fault.Invalid, "rule %q does not apply to this check, so nothing was reset", wire.Excerpt(name))
		}
	}
	return names, claims, nil
}

func (s *Service) countersOf(caller catalog.Caller, check *Check) (*attempt, error) {
	a := &attempt{caller: caller, at: s.now()}
	if err := check.parse(&a.request); err != nil {
		return nil, err
	}
	a.selection = caller.Plan.Counters(&a.request.Request, a.context())
	a.work = limiter.Check{Owner: caller.Counters, Claims: a.selection.Claims, DryRun: true}
	return a, nil
}
