// Package quota turns a check into work for the limiter, and the limiter's verdicts into a decision.
package quota

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// MaxBatch is the most checks that one batch may have.
const MaxBatch = 1000

// Service decides checks.
type Service struct {
	counters  limiter.Store
	ceilings  *ceiling.Guard
	now       func() time.Time
	listeners []Listener
	handoffs  *handoffs
}

// NewService returns a service that counts in counters.
func NewService(counters limiter.Store, ceilings *ceiling.Guard, now func() time.Time, listeners ...Listener) *Service {
	return &Service{counters: counters, ceilings: ceilings, now: now, listeners: listeners}
}

// attempt is one check on its way to a decision.
type attempt struct {
	caller  catalog.Caller
	request request
	at      time.Time
	exempt  bool
	// timed says that the plan's schedules bear on the retry time. They do not for a reservation that grows.
	timed bool
	// refusal is set for a check that no rule gets to see.
	refusal Reason
	// tracksUnsettled is only set for a reservation.
	tracksUnsettled bool
	selection       plan.Selection
	work            limiter.Check
	ticket          string
	bans            []Ban
	// fingerprint is set with an idempotency key.
	fingerprint limiter.ID
	// handoff is set for a check that must wait for its record, and replayOf if it repeats such a check.
	handoff  *handoff
	replayOf *handoffMemo
	outcome  Outcome
}

// Check decides one check. A rejection is a Decision, not an error.
func (s *Service) Check(ctx context.Context, caller catalog.Caller, check *Check) (*Decision, error) {
	if caller.Plan.HandsOff() {
		answers := make([]Answer, 1)
		err := s.Batch(ctx, caller, []Check{*check}, answers)
		return answers[0].Decision, cmp.Or(err, answers[0].Err)
	}
	a, err := s.attempt(ctx, caller, check)
	if err != nil {
		return nil, err
	}
	return s.conclude(a)
}

func (s *Service) attempt(ctx context.Context, caller catalog.Caller, check *Check) (*attempt, error) {
	now := s.now()
	use, err := s.admit(caller.TenantID, 1, now)
	if err != nil {
		return nil, err
	}
	a, err := s.prepare(caller, check, now)
	if err == nil && a.needsStore() {
		s.decide(ctx, use, &a.work)
	}
	return a, err
}

// Answer is one check's place in a batch: its decision, or what was wrong with it.
type Answer struct {
	Decision *Decision
	Err      error
}

// Batch decides independent checks in order. It skips those whose answer has an error already.
func (s *Service) Batch(ctx context.Context, caller catalog.Caller, checks []Check, answers []Answer) error {
	now := s.now()
	use, err := s.admit(caller.TenantID, len(checks), now)
	if err != nil {
		return err
	}
	attempts, work := make([]*attempt, len(checks)), make([]*limiter.Check, 0, len(checks))
	for i := range checks {
		if answers[i].Err == nil {
			attempts[i], answers[i].Err = s.prepare(caller, &checks[i], now)
		}
		if answers[i].Err == nil && attempts[i].needsStore() {
			work = append(work, &attempts[i].work)
		}
	}
	if caller.Plan.HandsOff() {
		s.decideAndHandOff(ctx, use, work, attempts, answers)
		return nil
	}
	s.decide(ctx, use, work...)
	for i, a := range attempts {
		if answers[i].Err == nil {
			answers[i].Decision, answers[i].Err = s.conclude(a)
		}
	}
	return nil
}

func (s *Service) prepare(caller catalog.Caller, check *Check, now time.Time) (*attempt, error) {
	a := &attempt{caller: caller, at: now, timed: caller.Plan.Timed()}
	if err := check.parse(&a.request, caller.Account); err != nil {
		return nil, err
	}
	if a.refusal = refusalOf(&caller, &a.request.Subject, now); a.refusal != "" {
		return a, nil
	}
	if a.exempt = caller.Plan.Exempts(&a.request.Subject, now); !a.exempt {
		a.selection = caller.Plan.Select(&a.request.Request, a.context())
	}
	if a.request.record {
		force(&a.selection)
	}
	a.work = limiter.Check{Owner: caller.Counters, Claims: a.selection.Work(), DryRun: a.request.dryRun, OnFailure: caller.Plan.OnStoreFailure()}
	if a.request.dryRun {
		return a, nil
	}
	if s.handsOff(a) {
		a.handoff = &handoff{}
	}
	a.tracksUnsettled = a.request.reserve && s.tracksUnsettled(caller.TenantID)
	if err := a.askForTicket(); err != nil {
		return nil, err
	}
	return a, a.askForReplay()
}

func refusalOf(caller *catalog.Caller, subject *plan.Subject, now time.Time) Reason {
	switch {
	case caller.Disabled:
		return Disabled
	case outsideAllowedIPs(caller, subject), caller.Plan.Denies(subject, now):
		return Denied
	}
	return ""
}

func outsideAllowedIPs(caller *catalog.Caller, subject *plan.Subject) bool {
	return caller.AllowedIPs != nil && !slices.ContainsFunc(caller.AllowedIPs, func(network netip.Prefix) bool { return network.Contains(subject.IP) })
}

func (a *attempt) context() plan.Context {
	return plan.Context{Owner: a.caller.Counters, Terms: a.caller.Terms, Load: a.caller.Load, Now: a.at}
}

func (a *attempt) needsStore() bool {
	return len(a.work.Claims) > 0 || a.work.Ticket != nil || a.work.Idempotency != nil
}

func (s *Service) conclude(a *attempt) (*Decision, error) {
	decision, err := a.judge()
	if err == nil {
		s.announce(a, decision)
	}
	return decision, err
}

func (a *attempt) judge() (*Decision, error) {
	switch {
	case a.work.Err != nil && !a.storeUnavailable():
		return nil, a.work.Err
	case a.work.Result.Replay != nil:
		return a.replay()
	}
	a.applyBans()
	decision := a.decide()
	if a.request.fromClient {
		a.offer(decision)
	}
	return decision, nil
}

// storeUnavailable becomes a decision, not an error. ErrUnavailable gets this far only from a plan whose
// on_store_failure is deny.
func (a *attempt) storeUnavailable() bool { return errors.Is(a.work.Err, limiter.ErrUnavailable) }
