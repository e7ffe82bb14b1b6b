package client

import (
	"context"
	"time"
)

// Reservation is what [Client.Reserved] gives its work.
type Reservation struct {
	Decision
	// Used is for the work to set. What it leaves out stands as it was reserved.
	Used Amounts
}

// Reserved is [Client.Wait] for an estimate, and runs work if that is allowed. It renews the check's slots
// meanwhile, and settles when work returns or panics. Breakers take an error or a panic for a failure, unless ctx
// was cancelled. The error is the check's, or else work's own.
func (c *Client) Reserved(ctx context.Context, check Check, work func(*Reservation) error) (Decision, error) {
	check.Reserve = true
	decision, err := c.Wait(ctx, check)
	if err != nil || !decision.Allowed {
		return decision, err
	}
	reservation, stopRenewing := &Reservation{Decision: decision}, c.keepSlots(ctx, decision)
	call, failed := &Call{ctx: ctx, began: time.Now(), watched: decision.hasBreaker()}, true
	defer func() {
		stopRenewing()
		call.Answer(failed)
		c.finish(ctx, decision, call, reservation.Used)
	}()
	err = work(reservation)
	failed = err != nil
	return decision, err
}
