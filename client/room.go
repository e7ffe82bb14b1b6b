package client

import (
	"context"
	"time"
)

type leftJSON struct {
	Left bool `json:"left"`
}

// Leave gives up a visitor's seat, or place in the queue, in each waiting room that applies to the check. Send the
// check that let them in. It reports false if they had neither.
func (c *Client) Leave(ctx context.Context, check Check) (bool, error) {
	r, err := c.postCheck(ctx, "/v1/leave", check)
	if err != nil {
		return false, err
	}
	var answer leftJSON
	err = r.decode(&answer)
	return answer.Left, err
}

// queue repeats a check while its visitor is in a waiting room's queue, and there is time to ask again.
func (c *Client) queue(ctx context.Context, check Check) (Decision, error) {
	began := time.Now()
	decision, err := c.Check(ctx, check.within(ctx))
	for err == nil && decision.Reason == Queued && !check.DryRun {
		pause := max(decision.RetryAfter, shortestPause)
		if !check.hasTime(ctx, time.Since(began), pause) {
			break
		}
		if err := sleep(ctx, pause); err != nil {
			return Decision{}, err
		}
		last := decision
		if decision, err = c.Check(ctx, check.within(ctx)); decision.Failure != nil {
			return last, nil //nolint:nilerr // failing open would let the whole queue in at once
		}
	}
	return decision, err
}

const shortestPause = 10 * time.Millisecond

func (c Check) hasTime(ctx context.Context, waited, pause time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	return (!bounded || pause < time.Until(deadline)) && (c.MaxWait == nil || waited+pause <= *c.MaxWait)
}
