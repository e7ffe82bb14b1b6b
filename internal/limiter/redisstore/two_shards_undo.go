package redisstore

import (
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// giveBack undoes each owner's part that was charged for nothing. Waiting for the tenant's server may have
// used up the check's time, and a quota must not pay for that, so this goes on after the check is answered.
func (r *route) giveBack(split []*twoParts) {
	var refused []*twoParts
	var charged []*checkOperation
	for _, p := range split {
		if p.owners != nil && p.tenants != nil && !p.tenants.DryRun && !p.tenants.Result.Allowed {
			refused, charged = append(refused, p), append(charged, p.owners)
		}
	}
	if len(refused) == 0 {
		return
	}
	undone, patient := make(chan []*checkOperation, 1), &route{Store: r.Store} // with no budget, it is never shed
	go func() { undone <- patient.undo(charged) }()
	select {
	case readAgain := <-undone:
		for i, p := range refused {
			if readAgain[i].Err == nil {
				p.owners = readAgain[i]
			}
		}
	case <-time.After(time.Until(r.budget.answerBy)):
	}
}

// undo refunds checks, and reads their counters again. If it fails the charge stays, which errs on the side
// of the limit.
func (r *route) undo(charged []*checkOperation) (readAgain []*checkOperation) {
	var reads, undos []operation
	for _, check := range charged {
		reads = append(reads, newTicketRead(check.Owner, check.Ticket.ID))
	}
	r.send(reads)
	for i, check := range charged {
		if ticket := reads[i].(*ticketRead).ticket; ticket != nil {
			undos = append(undos, newSettle(check.Owner, ticket.ID, limiter.Refunds(check.Claims, ticket)))
		}
		if check.Idempotency != nil {
			undos = append(undos, newReset(check.Owner, check.Idempotency.ID))
		}
		readAgain = append(readAgain, &checkOperation{Owner: check.Owner, Claims: check.Claims, DryRun: true})
		undos = append(undos, readAgain[i])
	}
	r.send(undos)
	return readAgain
}
