package redisconn

import (
	"sync"
	"time"
)

// Clock estimates Redis's time from the replies of calls, so that a call can carry its deadline
// in the only clock that the script can read.
type Clock struct {
	// origin makes local times monotonic: a step of this host's clock changes nothing.
	origin time.Time

	mu sync.Mutex
	// atOrigin is Redis's time at origin, in microseconds.
	atOrigin int64
}

// NewClock starts from the guess that Redis has the same time as this host.
func NewClock(now time.Time) *Clock {
	return &Clock{origin: now, atOrigin: now.UnixMicro()}
}

// At is Redis's time at a local moment.
func (c *Clock) At(local time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.UnixMicro(c.atOrigin).Add(local.Sub(c.origin))
}

// Observe learns that Redis read redisNow at some moment between sent and received. The estimate
// moves only if that contradicts it, so one slow reply does not spoil it, and then to the early
// side, where a deadline errs towards doing nothing.
func (c *Clock) Observe(redisNow int64, sent, received time.Time) {
	earliest := redisNow - received.Sub(c.origin).Microseconds()
	latest := redisNow - sent.Sub(c.origin).Microseconds()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.atOrigin < earliest || c.atOrigin > latest {
		c.atOrigin = earliest
	}
}
