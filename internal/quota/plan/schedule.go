package plan

import (
	"math"
	"time"
)

const (
	// endless is the instant that never comes. Instants are in microseconds since 1970.
	endless = math.MaxInt64
	day     = 24 * time.Hour
)

// schedule is a compiled Schedule.
type schedule struct {
	from, until int64
	// week is nil if every hour of every day fits.
	week *week
}

// week is read off the zone's own clock. So a time that summer time skips never fits, and one that comes twice fits twice.
type week struct {
	zone *time.Location
	// start and end count from the midnight before a span. The end of one that runs across midnight is above a day.
	start, end time.Duration
	days       [7]bool
}

// holds also tells a clock that is watching when the answer may next change.
func (s *schedule) holds(c *clock) bool {
	if c == nil {
		return true
	}
	fits, turn, shift := s.from <= c.now && c.now < s.until, int64(endless), int64(endless)
	if fits && s.week != nil {
		local := time.UnixMicro(c.now).In(s.week.zone)
		var lasts time.Duration
		if fits, lasts = s.week.at(local); c.watch != watchNothing {
			turn, shift = c.now+lasts.Microseconds(), nextShift(local)
		}
	}
	if c.watch == watchAll || c.watch == watchEnds && fits {
		c.expect(s.from)
		c.expect(s.until)
		c.turn, c.shift = min(c.turn, turn), min(c.shift, shift)
	}
	return fits
}

// at reports whether a time is in a span, and how long it is to that span's end or else to the next one's start, if
// the clocks do not change meanwhile.
func (w *week) at(local time.Time) (fits bool, lasts time.Duration) {
	hour, minute, second := local.Clock()
	today := int(local.Weekday())
	sinceMidnight := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(local.Nanosecond())
	for ahead := -1; ; ahead++ { // yesterday's span may still be running
		since := sinceMidnight - time.Duration(ahead)*day
		switch {
		case !w.days[(today+ahead+7)%7]:
		case since < w.start:
			return false, w.start - since
		case since < w.end:
			return true, w.end - since
		}
	}
}

// nextShift is when the zone's clocks next change.
func nextShift(local time.Time) int64 {
	if _, end := local.ZoneBounds(); end.After(local) {
		return end.UnixMicro()
	}
	return endless
}

// steps counts reading a zone's clock as three.
func (s *schedule) steps() int {
	switch {
	case s == nil:
		return 0
	case s.week == nil:
		return 1
	}
	return 4
}
