package quota

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Left is the answer to a visitor who leaves.
type Left struct {
	// False if the visitor was neither in a waiting room that the check names, nor in its queue.
	Left bool `json:"left" validate:"required"`
} // @name Left

// Leave gives up a visitor's seat or place in each waiting room that applies to the check.
func (s *Service) Leave(ctx context.Context, caller catalog.Caller, check *Check) (Left, error) {
	a, err := s.countersOf(caller, check)
	if err == nil && a.request.User == "" && !a.request.IP.IsValid() {
		err = fault.At("/user", "user or ip is required, to say who leaves")
	}
	if err == nil {
		_, err = s.admit(caller.TenantID, 1, a.at)
	}
	if err != nil {
		return Left{}, err
	}
	a.work.Claims = slices.DeleteFunc(a.work.Claims, func(c limiter.Claim) bool { return !c.Leaves() })
	if s.counters.Decide(ctx, &a.work); a.work.Err != nil {
		return Left{}, a.work.Err
	}
	present := func(v limiter.Verdict) bool { return v.Detail != nil && v.Detail[3] != algorithm.Stranger }
	left := Left{slices.ContainsFunc(a.work.Result.Verdicts, present)}
	if !left.Left || a.request.dryRun {
		return left, nil
	}
	return left, s.counters.Reset(ctx, caller.Counters, a.work.Claims)
}
