package preview

import (
	"context"
	"maps"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	// rulesAtFullLength bounds a preview's work: a plan with twice as many rules gets half of the recording.
	rulesAtFullLength = 8
	ownersAtOnce      = 1000
)

// Preview runs a plan's recorded checks through the plan and through a draft, and compares the results.
func (s *Store) Preview(ctx context.Context, tenantID, name string, request *Request) (*Report, error) {
	current, draft, err := s.simulations(ctx, tenantID, name, request)
	if err != nil {
		return nil, err
	}
	if s.config.Retention == 0 {
		return emptyReport(recordingOff, "Checks are not recorded, because HEADGATE_SUBJECT_RETENTION is off."), nil
	}
	// This brings in the checks that the node has just answered. A failure is the next flush's to
	// retry and report: what is saved already can still be used.
	_ = s.writer.FlushWith(ctx, func(ctx context.Context) error { return s.flush(ctx, false) })
	rules := max(len(current.spec.Rules), len(draft.spec.Rules), rulesAtFullLength)
	r, err := s.load(ctx, tenantID, name, s.config.Bounds.PlanKept*rulesAtFullLength/int64(rules))
	if err != nil {
		return nil, err
	}
	if r.checksAfter(0) == 0 {
		return emptyReport(nothingRecorded, "No complete stretch of this plan's checks has been recorded yet."), nil
	}
	if current.callers, err = s.callers(ctx, tenantID, r); err != nil {
		return nil, err
	}
	draft.callers = current.callers
	return compare(ctx, r, current, draft, &presentUsage{counters: s.config.Counters, now: s.config.Now(), plan: current.plan, before: map[limiter.ID]int64{}})
}

func (s *Store) simulations(ctx context.Context, tenantID, name string, request *Request) (current, draft *simulation, err error) {
	saved, err := s.config.Catalog.Plan(ctx, tenantID, name)
	if err != nil {
		return nil, nil, err
	}
	if request.Plan == nil {
		return nil, nil, fault.At("/plan", "plan is required")
	}
	if draft, err = newSimulation(request.Plan.Spec, plan.CompileNew); err != nil {
		return nil, nil, fault.Within(err, "/plan", "plan")
	}
	current, err = newSimulation(saved.Spec, plan.Compile)
	return current, draft, err
}

func emptyReport(status, note string) *Report {
	return &Report{Status: status, Note: note, Rules: []RuleReport{}, Series: []Point{}, NewlyHit: []Subject{}}
}

// callers gives each recorded owner counters of its own, and today's terms.
func (s *Store) callers(ctx context.Context, tenantID string, r *recording) (map[string]*catalog.Caller, error) {
	callers := map[string]*catalog.Caller{}
	for i := range r.stretches {
		for _, e := range r.stretches[i].events {
			if callers[e.owner] == nil {
				account := &catalog.Account{Holder: catalog.Holder{Owner: e.owner}, Counters: limiter.NewOwner(tenantID, e.owner)}
				callers[e.owner] = &catalog.Caller{Account: account}
			}
		}
	}
	for owners := range slices.Chunk(slices.Collect(maps.Keys(callers)), ownersAtOnce) {
		found, err := s.config.Catalog.TermsOf(ctx, tenantID, owners)
		if err != nil {
			return nil, err
		}
		for owner, terms := range found {
			callers[owner].Terms = terms
		}
	}
	return callers, nil
}
