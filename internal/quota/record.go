package quota

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// Recorded is how the counters stand after usage was recorded.
type Recorded struct {
	Standing
	// Some of this usage was overage.
	Overage bool `json:"overage,omitzero"`
	// It had been recorded before with the same idempotency_key. The figures are those of that time.
	Replayed bool `json:"replayed,omitzero"`
} // @name Recorded

// Record charges usage that has happened already, whatever the limits say. It returns no Recorded, but a decision
// that says why, if the key may not be used or a price overflows.
func (s *Service) Record(ctx context.Context, caller catalog.Caller, check Check) (*Recorded, *Decision, error) {
	switch {
	case check.Reserve.Value:
		return nil, nil, fault.At("/reserve", "reserve is for estimates, and recorded usage is final")
	case check.DryRun.Value:
		return nil, nil, fault.At("/dry_run", "dry_run is for checks; /v1/quota reads the standing and charges nothing")
	}
	check.record = true
	a, err := s.attempt(ctx, caller, &check)
	if err != nil {
		return nil, nil, err
	}
	decision, err := s.conclude(a)
	if err != nil || !decision.Allowed {
		return nil, decision, err
	}
	return &Recorded{Standing: *a.standing(), Overage: decision.Overage, Replayed: decision.Replayed}, decision, nil
}

// force makes every claim pass, and leaves out slots and gates, since the work is over. A price that overflows refuses all.
func force(s *plan.Selection) {
	s.Bans = nil
	for i := len(s.Claims) - 1; i >= 0; i-- {
		if rule := &s.Claims[i].Rule; rule.Traits().TakesTicket || rule.Gate != nil {
			s.Claims, s.Applied = slices.Delete(s.Claims, i, i+1), slices.Delete(s.Applied, i, i+1)
		}
	}
	if i := slices.IndexFunc(s.Claims, func(c limiter.Claim) bool { return c.Cost == plan.Overflow }); i >= 0 {
		s.Claims[i].Role = limiter.Enforce
		return
	}
	for i := range s.Claims {
		s.Claims[i].Role = limiter.Force
	}
}
