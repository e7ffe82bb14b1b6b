package alerting

import (
	"context"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// breakerStates sorts breakers by what the counter store says. One that is half open has not closed yet.
type breakerStates struct{ open, closed, unknown []*suspect }

// readBreakers takes a breaker whose rule has left its plan for closed: it refuses nothing, and no probe will come.
func (s *Service) readBreakers(ctx context.Context, tenantID string, suspects []*suspect) (states breakerStates) {
	readings := make([]*limiter.Check, len(suspects))
	for i, one := range suspects {
		claim := one.claim
		claim.Cost, claim.Role = 0, limiter.Enforce
		readings[i] = &limiter.Check{Owner: limiter.NewOwner(tenantID, one.Owner), Claims: []limiter.Claim{claim}, DryRun: true, OnFailure: limiter.Deny}
	}
	s.config.Counters.Decide(ctx, readings...)
	gone := s.goneRules(ctx, tenantID)
	for i, one := range suspects {
		switch result := &readings[i].Result; {
		case readings[i].Err != nil || result.Degraded || result.Verdicts[0].Detail == nil:
			states.unknown = append(states.unknown, one)
		case result.Verdicts[0].Detail[0] == algorithm.Closed || gone(&one.BreakerName):
			states.closed = append(states.closed, one)
		default:
			states.open = append(states.open, one)
		}
	}
	return states
}

// goneRules looks each plan up once. A plan that cannot be looked up keeps its rules.
func (s *Service) goneRules(ctx context.Context, tenantID string) func(*BreakerName) bool {
	type lookup struct {
		compiled *plan.Plan
		err      error
	}
	plans := map[string]*lookup{}
	return func(name *BreakerName) bool {
		found := plans[name.Plan]
		if found == nil {
			found = &lookup{}
			found.compiled, found.err = s.config.Catalog.InForce(ctx, tenantID, name.Plan)
			plans[name.Plan] = found
		}
		return found.err == nil && !(&Condition{Type: Breaker, Rule: name.Rule}).CanWatch(name.Plan, found.compiled)
	}
}
