package quota

import (
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	// MaxHandoffTimeout is well within the life of an idempotency record, and the time that a stopping node gives a request.
	MaxHandoffTimeout  = 10 * time.Second
	handoffLogInterval = 10 * time.Second
)

var (
	errNoCourier = errors.New("a plan has handoff, but this node has no HEADGATE_KAFKA_BROKERS")
	errNoPlace   = errors.New("the tenant has its share of HEADGATE_KAFKA_HANDOFF_WAITERS waiting already")
	errLate      = errors.New("the brokers did not acknowledge within HEADGATE_KAFKA_HANDOFF_TIMEOUT")
)

// Courier takes the records of checks to the queue.
type Courier interface {
	// Send does not block, and does not keep the outcome. It calls done once, with nil only if the queue has the
	// record for good. That may be after ctx has ended.
	Send(ctx context.Context, id string, outcome *Outcome, done func(error))
}

// Handoffs sets up the checks of plans that have handoff.
type Handoffs struct {
	// Courier is nil on a node without a queue, which then allows none of them.
	Courier Courier
	Timeout time.Duration
	// Places bounds the checks that wait at once.
	Places int
	Logger *slog.Logger
}

type handoffs struct {
	Handoffs
	room     *handoffRoom
	undoing  *background.Group
	failures rate.Sometimes
}

// handoff is one check's way to the queue.
type handoff struct {
	// place is nil for a check that could not wait. Such a check is never charged.
	place *place
	// memo is set with an idempotency key.
	memo *handoffMemo
	// decision is set once the rules have allowed the check.
	decision *Decision
	// err says why it must be refused all the same.
	err error
}

// HandOffThrough must be called before the first check. A service without it, such as a sandbox's, ignores handoff.
func (s *Service) HandOffThrough(config Handoffs) {
	s.handoffs = &handoffs{
		Handoffs: config, room: newHandoffRoom(config.Places), undoing: background.NewGroup(), failures: rate.Sometimes{Interval: handoffLogInterval},
	}
}

// Close waits for the charges that are being given back. It must come after the last check.
func (s *Service) Close() error {
	if s.handoffs != nil {
		s.handoffs.undoing.Stop()
	}
	return nil
}

// handsOff leaves out a dry run, which admits nothing, and recorded usage, whose work is over.
func (s *Service) handsOff(a *attempt) bool {
	return s.handoffs != nil && a.caller.Plan.HandsOff() && !a.request.dryRun && !a.request.record
}

// decideAndHandOff is the rest of a batch whose plan has handoff. All its records share one wait.
func (s *Service) decideAndHandOff(ctx context.Context, use *ceiling.Tenant, work []*limiter.Check, attempts []*attempt, answers []Answer) {
	for i, a := range attempts {
		if answers[i].Err == nil && a.handoff != nil {
			s.handoffs.enter(a)
		}
	}
	defer leaveAll(attempts)
	s.decide(ctx, use, work...)
	allowed := judgeAll(attempts, answers)
	// A caller who hangs up must not cancel the record: that would fail the others in its partition too.
	ctx = context.WithoutCancel(ctx)
	s.handoffs.deliver(ctx, allowed)
	s.keepReplayed(ctx, allowed)
	s.undoFailed(allowed)
	for i, a := range attempts {
		if answers[i].Err == nil {
			answers[i].Decision = s.concludeHandoff(a, answers[i].Decision)
		}
	}
}

// enter takes a place before the check is charged. Without one the rules are only asked, so that a check which they
// reject still gets its own reason.
func (h *handoffs) enter(a *attempt) {
	if h.Courier == nil {
		a.handoff.err = errNoCourier
	} else if a.handoff.place = h.room.enter(a.caller.TenantID, placesFor(&a.request)); a.handoff.place == nil {
		a.handoff.err = errNoPlace
	}
	if a.handoff.err != nil {
		a.work.DryRun, a.work.Witnessed = true, true
	} else {
		a.askForUndoTicket(h.Timeout + undoPatience)
	}
}

func leaveAll(attempts []*attempt) {
	for _, a := range attempts {
		if a != nil && a.handoff != nil && a.handoff.place != nil {
			a.handoff.place.release()
		}
	}
}

// judgeAll gives each check the answer of its rules, and returns those that now need their record acknowledged.
func judgeAll(attempts []*attempt, answers []Answer) (allowed []*attempt) {
	for i, a := range attempts {
		answer := &answers[i]
		if answer.Err == nil {
			answer.Decision, answer.Err = a.judge()
		}
		if answer.Err == nil && answer.Decision.Allowed && a.handoff != nil && a.handoff.err == nil {
			a.handoff.decision, allowed = answer.Decision, append(allowed, a)
		}
	}
	return allowed
}

// deliver leaves an error with each check whose record is not acknowledged in time.
func (h *handoffs) deliver(ctx context.Context, attempts []*attempt) {
	type receipt struct {
		of  *handoff
		err error
	}
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	receipts := make(chan receipt, len(attempts))
	for _, a := range attempts {
		one, outcome := a.handoff, a.outcomeOf(a.handoff.decision)
		if a.replayOf != nil {
			outcome.At = a.replayOf.At
		}
		one.err = errLate
		one.place.hold() // the courier may have the record for longer than the check waits
		h.Courier.Send(ctx, a.recordID(), &outcome, func(err error) {
			one.place.release()
			if errors.Is(err, context.DeadlineExceeded) {
				err = errLate // the log names the setting, whichever of the two noticed first
			}
			receipts <- receipt{one, err}
		})
	}
	for range attempts {
		select {
		case r := <-receipts:
			r.of.err = r.err
		case <-ctx.Done():
			if len(receipts) == 0 {
				return
			}
			r := <-receipts // what has come counts, even if this node was slow to look
			r.of.err = r.err
		}
	}
}

// recordID follows from the idempotency key alone, so it outlasts a refund, a node and the counter store.
func (a *attempt) recordID() string {
	if a.request.idempotencyKey == "" {
		return secret.NewID("dec")
	}
	id := a.caller.Counters.ID("handoff record", a.request.idempotencyKey)
	return "dec_" + hex.EncodeToString(id[:])
}

// concludeHandoff announces a check, and returns its final answer.
func (s *Service) concludeHandoff(a *attempt, decision *Decision) *Decision {
	if a.handoff == nil || a.handoff.err == nil || !decision.Allowed {
		s.announce(a, decision)
		return decision
	}
	s.handoffs.failures.Do(func() {
		s.handoffs.Logger.Error("checks are refused with handoff_failed", "tenant", a.caller.TenantID, "plan", a.caller.PlanName, "error", a.handoff.err)
	})
	// No rule is to blame, and their figures have a charge in them that does not stand.
	refused := &attempt{caller: a.caller, request: a.request, at: a.at, refusal: HandoffFailed}
	refused.work.Result.Degraded = decision.Degraded
	decision = refused.decide()
	s.announce(refused, decision)
	return decision
}
