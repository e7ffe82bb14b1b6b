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

// reportLife is the least that a breaker's ticket lasts. The calls that matter most are those that hang.
const reportLife = 5 * time.Minute

// Result says how a call went, for the breakers that let it through.
type Result struct {
	// Default false: it succeeded.
	Failed wire.Optional[bool] `json:"failed" swaggertype:"boolean"`
	// Left out, it was not slow.
	LatencyMs wire.Optional[float64] `json:"latency_ms" swaggertype:"number"`
	// The caller left before the call had ended. Unless it had failed or was slow by then, a breaker does not count it.
	Abandoned wire.Optional[bool] `json:"abandoned" swaggertype:"boolean"`
}

// BreakerListener is a Listener that hears of each result which may have opened or closed a breaker.
type BreakerListener interface {
	Reported(holder *catalog.Holder, rule, subject string, claim *limiter.Claim)
}

var breakerStates = [...]string{algorithm.Closed: "closed", algorithm.Open: "open", algorithm.HalfOpen: "half_open"}

func breakerState(claim *limiter.Claim, verdict *limiter.Verdict) string {
	if claim.Rule.Algorithm != algorithm.Breaker || verdict.Detail == nil {
		return ""
	}
	return breakerStates[verdict.Detail[0]]
}

func reports(claim limiter.Claim) bool { return claim.Rule.Traits().Reports && claim.Cost > 0 }

func (r *Result) validateResult() error {
	if r.LatencyMs.Value < 0 {
		return fault.At("/latency_ms", "latency_ms must not be negative")
	}
	return nil
}

// reportTo is the refund by which a breaker hears the result. Without a charge it changes nothing.
func (r *Result) reportTo(claim limiter.Claim, charge algorithm.Charge) limiter.Correction {
	claim.Cost = -algorithm.Completed
	if r.Failed.Value {
		claim.Cost -= algorithm.Failed
	}
	if slow := claim.Rule.Gate.Slow; slow > 0 && r.LatencyMs.Value > float64(slow)/float64(time.Millisecond) {
		claim.Cost -= algorithm.Slow
	}
	if r.Abandoned.Value && claim.Cost == -algorithm.Completed {
		claim.Cost = -algorithm.Abandoned
	}
	if charge.Amount <= 0 {
		claim.Cost = 0
	}
	return limiter.Correction{Claim: claim, Mark: charge.Mark}
}

func (s *Service) announceReports(holder *catalog.Holder, record *liveTicket) {
	for i := range record.Claims {
		if claim := &record.Claims[i]; reports(claim.Claim) {
			for _, listener := range s.listeners {
				if watcher, ok := listener.(BreakerListener); ok {
					watcher.Reported(holder, claim.Name, claim.Subject, &claim.Claim)
				}
			}
		}
	}
}

// report tells a simulation's breakers at once how an allowed check went. Its slots stay taken.
func (b *Sandbox) report(ctx context.Context, work *limiter.Check, result *Result) {
	if work.Ticket == nil || !slices.ContainsFunc(work.Claims, reports) {
		return
	}
	ticket, _ := b.store.Ticket(ctx, work.Owner, work.Ticket.ID) // a store in the process never fails
	settlement := limiter.Settlement{Owner: work.Owner, Ticket: work.Ticket.ID}
	for i := 0; ticket != nil && i < len(work.Claims); i++ {
		if reports(work.Claims[i]) {
			settlement.Corrections = append(settlement.Corrections, result.reportTo(work.Claims[i], ticket.Charges[i]))
		}
	}
	_, _ = b.store.Settle(ctx, settlement)
}
