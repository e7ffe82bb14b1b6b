package quota

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

const (
	// undoPatience is how long a charge is offered back to a store that is down or busy.
	undoPatience = 5 * time.Second
	undoInterval = 100 * time.Millisecond
)

// askForUndoTicket makes the store note what it charges, since only a ticket can be given back. One that the check
// would not have had is never shown, and is left to run out, which spares an allowed check a second call.
func (a *attempt) askForUndoTicket(life time.Duration) {
	if len(a.work.Claims) == 0 {
		return
	}
	if a.work.Ticket == nil {
		a.work.Ticket = &limiter.Ticket{ID: a.caller.Counters.ID("handoff", rand.Text())}
	}
	ticket, shared := a.work.Ticket, func(c limiter.Claim) bool { return c.Scope == limiter.TenantScope }
	ticket.TTL, ticket.SpansOwners = max(ticket.TTL, life), ticket.SpansOwners || slices.ContainsFunc(a.work.Claims, shared)
}

// undoFailed gives back the charges of the checks whose hand-off failed. A replay has none of its own. The answer
// waits for that only briefly: a caller who times out may take the silence for permission.
func (s *Service) undoFailed(attempts []*attempt) {
	failed := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool {
		return a.handoff.err == nil || a.handoff.decision.Replayed || !a.needsStore()
	})
	if len(failed) == 0 {
		return
	}
	undone := make(chan struct{}, len(failed))
	for _, a := range failed {
		a.handoff.place.hold()
		s.handoffs.undoing.Go(func(ctx context.Context) {
			(&undo{Service: s, attempt: a}).run(ctx)
			a.handoff.place.release()
			undone <- struct{}{}
		})
	}
	late := time.After(s.handoffs.Timeout / 3)
	for range failed {
		select {
		case <-undone:
		case <-late:
			return
		}
	}
}

// undo gives one check's charge back.
type undo struct {
	*Service
	attempt *attempt
	// forgotten says that the idempotency record is gone. Removing it again could hit a retry's.
	forgotten bool
}

// run leaves the charge if the store does not take it back in time, which errs on the side of the limit.
func (u *undo) run(stopping context.Context) {
	ctx, end := context.WithoutCancel(stopping), time.Now().Add(undoPatience)
	for u.try(ctx) != nil && time.Now().Before(end) {
		select {
		case <-time.After(undoInterval):
		case <-stopping.Done():
			return
		}
	}
}

func (u *undo) try(ctx context.Context) error {
	a := u.attempt
	if a.work.Idempotency == nil || u.forgotten {
		return u.refund(ctx)
	}
	proposal := a.proposal(a.handoff.memo, chargeReturned)
	u.counters.Decide(ctx, proposal)
	switch fate, err := fateAfter(proposal); {
	case err != nil:
		return err
	case fate == chargeKept: // a replay was allowed on this charge, and replays are not counted
		u.announce(a, a.handoff.decision)
		return nil
	}
	// In an outage the record is this node's own, which forgets it although Redis fails.
	err := u.counters.Reset(ctx, a.work.Owner, []limiter.Claim{{Counter: a.work.Idempotency.ID}})
	if err != nil && !a.work.Result.Degraded {
		return err
	}
	u.forgotten = true
	return u.refund(ctx)
}

func (u *undo) refund(ctx context.Context) error {
	work := &u.attempt.work
	if work.Ticket == nil {
		return nil
	}
	ticket, err := u.counters.Ticket(ctx, work.Owner, work.Ticket.ID)
	if ticket != nil {
		_, err = u.counters.Settle(ctx, limiter.Settlement{Owner: work.Owner, Ticket: work.Ticket.ID, Corrections: limiter.Refunds(work.Claims, ticket)})
	}
	if err == nil {
		u.announceRefund()
	}
	return err
}

// announceRefund changes no figure, since none has counted the charge. It makes those who copy quotas read them again:
// a copy made during the wait has the charge in it.
func (u *undo) announceRefund() {
	a := u.attempt
	u.noteSettled(a.caller.TenantID, &liveTicket{
		ticketMemo: ticketMemo{Life: a.work.Ticket.TTL}, bytes: recordBytes(a.work.Ticket.Memo, len(a.work.Claims)),
	})
	adjustment := &Adjustment{Holder: a.caller.Holder, At: a.at}
	for i, claim := range a.selection.Claims {
		if applied := &a.selection.Applied[i]; claim.Rule.Traits().Durable {
			adjustment.Rules = append(adjustment.Rules, RuleAdjustment{Name: applied.Name, Unit: applied.Unit})
			adjustment.Claims = append(adjustment.Claims, claim)
		}
	}
	for _, listener := range u.listeners {
		listener.Settled(adjustment)
	}
}
