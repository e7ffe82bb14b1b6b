package delivery

import (
	"math/rand/v2"
	"time"
)

// patience is counted from the enqueueing, so that a dead receiver's backlog stays a day long.
const patience = 24 * time.Hour

// gaps lie between tries. The last one repeats.
var gaps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour,
}

// outcome is what becomes of a delivery after a try.
type outcome struct {
	status  Status
	reason  string
	nextTry *time.Time
}

func outcomeOf(d *Delivery, failure *refusal, now time.Time) outcome {
	if failure == nil {
		return outcome{status: Delivered}
	}
	gap := gaps[min(d.Attempts, len(gaps))-1]
	// The jitter spreads out deliveries that failed together.
	next := now.Add(max(gap-rand.N(gap/10), failure.retryAfter)).Truncate(time.Microsecond)
	if failure.final || next.Sub(d.CreatedAt) > patience {
		return outcome{status: Failed, reason: failure.reason}
	}
	return outcome{status: Pending, reason: failure.reason, nextTry: &next}
}
