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

// side is today's plan or the draft, with counters of its own.
type side struct {
	spec     plan.Spec
	plan     *plan.Plan
	accounts map[string]*catalog.Account
	box      *quota.Sandbox
	// tickets has the replayed reservations that await their settlement.
	tickets     map[*event]string
	rules       map[string]*RuleResult
	suggestions map[string]*Suggestion
	leadIn      time.Duration
}

func newSide(spec plan.Spec) (*side, error) {
	compiled, err := plan.Compile(spec)
	return &side{
		spec: spec, plan: compiled, box: quota.NewSandbox(), tickets: map[*event]string{},
		rules: map[string]*RuleResult{}, suggestions: map[string]*Suggestion{},
	}, err
}

func (s *side) callerOf(e *event) catalog.Caller {
	return catalog.Caller{Account: s.accounts[e.owner], Plan: s.plan}
}

// narrow takes the rules that the recording cannot judge out of the plan.
func (s *side) narrow(ctx context.Context, r *recording) error {
	demands, err := s.survey(ctx, r)
	if err != nil {
		return err
	}
	judged := s.spec
	judged.Rules = []plan.RuleSpec{}
	for _, rule := range s.spec.Rules {
		d := demands[rule.Name]
		reason := d.obstacle(r)
		s.rules[rule.Name] = &RuleResult{Judged: reason == "", Reason: reason, Shadow: rule.Mode == "shadow"}
		if reason == "" {
			judged.Rules, s.leadIn, s.suggestions[rule.Name] = append(judged.Rules, rule), max(s.leadIn, d.refill), d.suggestion(r)
		}
	}
	s.plan, err = plan.Compile(judged)
	return err
}

func (s *side) decide(ctx context.Context, e *event) (*quota.Outcome, error) {
	outcome, err := s.box.CheckRecorded(ctx, s.callerOf(e), e.time(), &e.Request, e.settled != nil)
	if err == nil && outcome.Decision.Ticket != "" {
		s.tickets[e] = outcome.Decision.Ticket
	}
	return outcome, err
}

func (s *side) settle(ctx context.Context, e *event) error {
	ticket, ok := s.tickets[e.check]
	if !ok {
		return nil
	}
	delete(s.tickets, e.check)
	return s.box.Settle(ctx, s.callerOf(e), e.time(), ticket, e.check.settled)
}

// count adds a compared check to its rules' results.
func (s *side) count(e *event, o *quota.Outcome, corrected map[string]bool) {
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

// readable mends a path that was decoded into bytes which JSON cannot carry.
func readable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
