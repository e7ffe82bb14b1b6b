package algorithm

import (
	"path"
	"sync"
	"time"
	_ "time/tzdata" // quotas must end on time on hosts without a zone database
)

// Cycle is the length of a calendar quota.
type Cycle string

// The cycles. A week starts on Monday.
const (
	Day   Cycle = "day"
	Week  Cycle = "week"
	Month Cycle = "month"
	Year  Cycle = "year"
)

// Longest is the most that the cycle can last, with an hour for a change of clocks. It is 0 for no cycle.
func (c Cycle) Longest() time.Duration { return time.Duration(longestInHours[c]) * time.Hour }

var longestInHours = map[Cycle]int{Day: 24 + 1, Week: 7*24 + 1, Month: 31*24 + 1, Year: 366*24 + 1}

// Calendar divides time into cycles that start at local midnight.
type Calendar struct {
	Cycle Cycle `json:"cycle"`
	// Zone is an IANA name; empty is UTC.
	Zone string `json:"zone,omitzero"`
	// AnchorDay starts a Month, or the month's last day does if it is shorter. 0 is 1.
	AnchorDay int `json:"anchor_day,omitzero"`
}

// End returns the first start of a cycle after t.
func (c Calendar) End(t time.Time) time.Time {
	zone := zoneNamed(c.Zone)
	local := t.In(zone)
	for n := 0; ; n++ {
		if start := startOfDay(c.firstDate(local, n), zone); start.After(t) {
			return start
		}
	}
}

// Start returns the last start of a cycle that is not after t.
func (c Calendar) Start(t time.Time) time.Time {
	zone := zoneNamed(c.Zone)
	for n := 0; ; n-- {
		if start := startOfDay(c.firstDate(t.In(zone), n), zone); !start.After(t) {
			return start
		}
	}
}

// firstDate is the date on which a cycle starts, n days, weeks, months or years after local's own.
func (c Calendar) firstDate(local time.Time, n int) time.Time {
	year, month, day := local.Date()
	switch c.Cycle {
	case Day:
		day += n
	case Week:
		sinceMonday := (int(local.Weekday()) + 6) % 7
		day += 7*n - sinceMonday
	case Month:
		month += time.Month(n)
		lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		day = min(max(c.AnchorDay, 1), lastDay)
	default:
		year, month, day = year+n, time.January, 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// startOfDay allows for zones that change their clocks at midnight, where time.Date may pick either
// side of the change.
func startOfDay(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() && start.Hour() != 0 {
		_, change := start.ZoneBounds() // midnight was skipped
		return change
	}
	if before := start.Add(-time.Second); before.Day() == start.Day() {
		_, offset := before.Zone() // midnight came twice
		return date.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	return start
}

var zones sync.Map

// zoneNamed takes a name that has been validated; one that this host no longer knows counts as UTC.
func zoneNamed(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if clean := path.Clean(name); name != "" && clean != name {
		return zoneNamed(clean) // a name is a file's, and its endless spellings must not fill the cache
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		zone = time.UTC
	}
	zones.Store(name, zone)
	return zone
}
