package plan

import "time"

const (
	// aWholeWeek is how long a search must find nothing before it knows that the weeks after will be no different.
	aWholeWeek = int64(7 * day / time.Microsecond)
	// A search may take searchSteps in all, and look at the plan at most mostLooks times.
	searchSteps = 4 * maxSteps
	mostLooks   = 200
	// longestWait keeps a wait within what a time.Duration holds. A longer one counts as endless.
	longestWait = int64(100 * 365 * day / time.Microsecond)
)

// clock is the time at which a subject is matched. For a nil clock every schedule holds.
//
// A match asks its schedule last. So a clock that watches hears only from the schedules that decide something for this
// subject, and until the first of them changes, so does nothing else.
type clock struct {
	now   int64
	watch watch
	// These are the next start or end of a weekly span, the next change of a zone's clocks, and the next of the
	// instants that come only once.
	turn, shift, instant int64
}

type watch uint8

const (
	watchNothing watch = iota
	// watchEnds is for a deny list, where an entry that starts lets nobody in.
	watchEnds
	watchAll
)

// clockAt spares a plan without schedules the allocation.
func (p *Plan) clockAt(now time.Time) *clock {
	if !p.timed {
		return nil
	}
	return &clock{now: now.UnixMicro()}
}

func watchingClock(now int64) *clock {
	return &clock{now: now, turn: endless, shift: endless, instant: endless}
}

func (c *clock) expect(instant int64) {
	if instant > c.now {
		c.instant = min(c.instant, instant)
	}
}

func (c *clock) expectExpiry(a *Allowance) {
	if c != nil && c.watch == watchAll && a.ExpiresAt != nil {
		c.expect(a.ExpiresAt.UnixMicro())
	}
}

// search moves the clock from one change to the next, for as long as a check is refused. It reports false if it always
// will be. If the search runs out of steps, it stops at a time before which the check cannot pass.
func (c *clock) search(stepsOfLook int, refused func() bool) bool {
	weekBegan := c.now
	for range min(max(searchSteps/max(stepsOfLook, 1), 1), mostLooks) {
		if c.turn, c.shift = endless, endless; !refused() {
			return true
		}
		if c.now = min(c.turn, c.shift, c.instant); c.now-weekBegan > aWholeWeek {
			c.now = c.instant
		}
		switch c.now {
		case endless:
			return false
		case c.instant:
			weekBegan, c.instant = c.now, endless
		case c.shift:
			weekBegan = c.now + int64(time.Hour/time.Microsecond) // the hour that is skipped or repeated is like no other
		}
	}
	return true
}

// since is how far a search has moved the clock.
func (c *clock) since(start time.Time) (time.Duration, bool) {
	if wait := c.now - start.UnixMicro(); wait <= longestWait {
		return time.Duration(wait) * time.Microsecond, true
	}
	return 0, false
}
