package preview

import (
	"context"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
)

// simulation runs recorded checks through one plan, today's or the draft, on counters of its own.
type simulation struct {
	spec    plan.Spec
	plan    *plan.Plan
	callers map[string]*catalog.Caller
	sandbox *quota.Sandbox
	// tickets has the ticket of each simulated reservation that is not settled yet.
	tickets     map[*event]string
	rules       map[string]*RuleResult
	suggestions map[string]*Suggestion
	leadIn      time.Duration
	notJudged   []string
}

func newSimulation(spec plan.Spec, compile func(plan.Spec) (*plan.Plan, error)) (*simulation, error) {
	compiled, err := compile(spec)
	return &simulation{
		spec: spec, plan: compiled, sandbox: quota.NewSandbox(), tickets: map[*event]string{},
		rules: map[string]*RuleResult{}, suggestions: map[string]*Suggestion{},
	}, err
}

func (s *simulation) callerOf(e *event) catalog.Caller {
	caller := *s.callers[e.owner]
	caller.Plan = s.plan
	return caller
}

// dropUnjudgedRules takes out of the plan the rules that the recording cannot judge, such as an hourly limit.
// Today's plan must come first, since it tells present what the recorded checks were charged.
func (s *simulation) dropUnjudgedRules(ctx context.Context, r *recording, present *presentUsage) error {
	demands, err := s.measureDemand(ctx, r)
	if err != nil {
		return err
	}
	judged := s.spec
	judged.Rules = []plan.RuleSpec{}
	for _, rule := range s.spec.Rules {
		d := demands[rule.Name]
		reason := d.whyNotJudged(r)
		if reason != "" && d.isQuota() {
			reason, d.refill = present.fill(ctx, s, d), 0
		}
		s.rules[rule.Name] = &RuleResult{Judged: reason == "", Reason: reason, Shadow: rule.Mode == "shadow"}
		switch {
		case reason == "":
			judged.Rules, s.leadIn, s.suggestions[rule.Name] = append(judged.Rules, rule), max(s.leadIn, d.refill), d.suggestion(r)
		case rule.Mode != "shadow":
			s.notJudged = append(s.notJudged, rule.Name)
		}
	}
	s.plan, err = plan.Compile(judged)
	return err
}

func (s *simulation) decide(ctx context.Context, e *event) (*quota.Outcome, error) {
	outcome, err := s.sandbox.CheckRecorded(ctx, s.callerOf(e), e.time(), &e.Request, e.settled != nil)
	if err == nil && outcome.Decision.Ticket != "" {
		s.tickets[e] = outcome.Decision.Ticket
	}
	return outcome, err
}

func (s *simulation) settle(ctx context.Context, e *event) error {
	ticket, ok := s.tickets[e.check]
	if !ok {
		return nil
	}
	delete(s.tickets, e.check)
	return s.sandbox.Settle(ctx, s.callerOf(e), e.time(), ticket, e.check.settled)
}

// count adds a compared check to its rules' results.
func (s *simulation) count(e *event, o *quota.Outcome, corrected map[string]bool) {
	for i := range o.Applied {
		rule := s.rules[o.Applied[i].Name]
		rule.Checks++
		if !o.Verdicts[i].Allowed {
			rule.Rejected++
		}
		rule.Estimated = rule.Estimated || e.unsure && o.Decision.Allowed && corrected[o.Applied[i].Unit]
	}
}

// refusals lists whom an outcome rejects: one subject for each rule that refused.
func refusals(o *quota.Outcome) (subjects []Subject) {
	if o.Decision.Reason == quota.Denied {
		return []Subject{{Owner: o.Owner, Subject: readable(decisionlog.DeniedSubject(&o.Request.Subject))}}
	}
	for i := range o.Applied {
		if !o.Verdicts[i].Allowed && o.Claims[i].Role == limiter.Enforce {
			subjects = append(subjects, Subject{Owner: o.Owner, Rule: o.Applied[i].Name, Subject: readable(o.Applied[i].Subject())})
		}
	}
	return subjects
}

// readable replaces invalid UTF-8, which a percent-decoded path can hold and JSON cannot.
func readable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
