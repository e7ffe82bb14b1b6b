package delivery

import (
	"math/rand/v2"
	"time"
)

// giveUpAfter is counted from the enqueueing, so that a dead receiver's backlog stays a day long.
const giveUpAfter = 24 * time.Hour

// retryDelays are the waits between tries. The last one repeats.
var retryDelays = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour,
}

// outcome is what becomes of a delivery after a try.
type outcome struct {
	status  Status
	reason  string
	nextTry *time.Time
	reached []string
	// delay is how long a next try would wait, even if there is none.
	delay time.Duration
}

func outcomeOf(d *Delivery, failure *refusal, now time.Time) outcome {
	if failure == nil {
		return outcome{status: Delivered}
	}
	delay := retryDelays[min(d.Attempts, len(retryDelays))-1]
	// The jitter spreads out deliveries that failed together.
	delay = max(delay-rand.N(delay/10), failure.retryAfter)
	next := now.Add(delay).Truncate(time.Microsecond)
	if failure.final || next.Sub(d.CreatedAt) > giveUpAfter {
		return outcome{status: Failed, reason: failure.reason, delay: delay}
	}
	return outcome{status: Pending, reason: failure.reason, nextTry: &next, reached: failure.reached, delay: delay}
}

// outcome keeps a mail pending while some of its recipients wait for their allowance, once the others are dealt with.
func (c *claim) outcome(failure *refusal, now time.Time) outcome {
	result := outcomeOf(&c.Delivery, failure, now)
	if c.permit.wait == 0 || result.status == Pending {
		return result
	}
	return outcome{status: Pending, reason: result.reason, nextTry: new(now.Add(c.permit.wait)), reached: c.permit.to}
}
