package client

import (
	"context"
	"net/http"
	"time"
)

// Wait is [Client.Check], but returns only when an allowed request's turn in the queue has come.
// It does not retry a rejection, except that it keeps a [Queued] visitor's place by asking again when
// it is told to. If the next try would come after ctx's deadline or MaxWait, or is not decided, it
// returns the last Queued decision. The visitor keeps their place for a while; see [Client.Leave].
//
// A turn that would come after ctx's deadline is rejected at once and uncharged, unless the check
// has an IdempotencyKey. If ctx ends in the queue, Wait frees the check's slots, refunds its
// reservation and returns ctx's error; any other charge stands.
func (c *Client) Wait(ctx context.Context, check Check) (Decision, error) {
	decision, err := c.queue(ctx, check)
	if err != nil || decision.Wait == 0 {
		return decision, err
	}
	stopRenewing := c.keepSlots(ctx, decision)
	err = sleep(ctx, decision.Wait)
	stopRenewing()
	if err != nil {
		c.giveUp(ctx, decision, &check)
		return Decision{}, err
	}
	return decision, nil
}

// within lowers MaxWait to the time that ctx has left. An idempotent check must stay the same on
// each try, so it is left alone.
func (c Check) within(ctx context.Context) Check {
	deadline, ok := ctx.Deadline()
	if !ok || c.IdempotencyKey != "" {
		return c
	}
	if left := max(time.Until(deadline), 0); c.MaxWait == nil || left < *c.MaxWait {
		c.MaxWait = &left
	}
	return c
}

// refund is what a request used that never ran.
func (c Check) refund() Amounts {
	if !c.Reserve {
		return Amounts{}
	}
	nothing := Amounts{Cost: new(int64(0)), Units: map[string]int64{}}
	for unit := range c.Units {
		nothing.Units[unit] = 0
	}
	return nothing
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// keepSlots renews a decision's slots until stop is called, even past the end of ctx: a handler may
// go on working for a caller who has gone.
func (c *Client) keepSlots(ctx context.Context, decision Decision) (stop func()) {
	if decision.SlotTTL == 0 {
		return func() {}
	}
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		// At a third of the slot's life, one renewal can be lost.
		for sleep(ctx, decision.SlotTTL/3) == nil {
			_, err := c.Renew(ctx, decision.Ticket)
			if err != nil && ctx.Err() == nil {
				c.complain("headgate: a slot was not renewed", err)
			}
			if statusOf(err) == http.StatusNotFound {
				return
			}
		}
	}()
	return stop
}

// release settles even if ctx has ended. If it fails, the slots end with their ttl.
func (c *Client) release(ctx context.Context, decision Decision, report Report) {
	if _, err := c.Report(context.WithoutCancel(ctx), decision.Ticket, report); err != nil {
		c.complain("headgate: a ticket was not settled", err)
	}
}
