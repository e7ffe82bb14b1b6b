package quota

import (
	"context"
	"errors"
	"time"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/limiter"
)

// admit holds a call to the tenant's ceiling on checks. A sandbox has no ceilings, and gets nil.
func (s *Service) admit(tenantID string, checks int, now time.Time) (*ceiling.Tenant, error) {
	if s.ceilings == nil {
		return nil, nil
	}
	use := s.ceilings.Tenant(tenantID)
	return use, use.Admit(checks, now)
}

// requireRoom lets a tenant that has filled its part of the store go on using the counters that it has.
// Finding out whether a check would make a new one costs a dry run.
func (s *Service) requireRoom(ctx context.Context, use *ceiling.Tenant, a *attempt) error {
	if use == nil || !use.Full() || a.work.DryRun || !a.needsStore() {
		return nil
	}
	trial := a.work
	trial.DryRun = true
	s.counters.Decide(ctx, &trial)
	// Without Redis nobody can tell which counters are new, and none is made there.
	a.work.SkipRedis = trial.Result.Degraded || errors.Is(trial.Err, limiter.ErrUnavailable)
	if a.work.SkipRedis || !trial.Result.Allowed || trial.Result.Replay != nil {
		return nil
	}
	makes := trial.Ticket != nil || trial.Idempotency != nil
	for i, verdict := range trial.Result.Verdicts {
		makes = makes || verdict.Used == 0 && trial.Claims[i].Cost > 0
	}
	if makes {
		return use.RefuseMore()
	}
	return nil
}

// noteMade takes a counter that holds no more than this check's cost for a new one.
func noteMade(use *ceiling.Tenant, work *limiter.Check) {
	if use == nil || !work.Result.Allowed || work.DryRun || work.Result.Replay != nil {
		return
	}
	for i, verdict := range work.Result.Verdicts {
		if claim := &work.Claims[i]; verdict.Used > 0 && verdict.Used <= claim.Cost && !takesSlot(*claim) {
			use.Made(verdict.Reset)
		}
	}
	if work.Ticket != nil {
		use.Made(work.Ticket.TTL)
	}
	if work.Idempotency != nil {
		use.Made(work.Idempotency.TTL)
	}
}

func (s *Service) noteSettled(tenantID string, record *liveTicket) {
	if s.ceilings != nil {
		s.ceilings.Tenant(tenantID).Removed(record.Life)
	}
}
