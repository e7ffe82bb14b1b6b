package algorithm

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCalendarEdges(t *testing.T) {
	for name, c := range map[string]struct {
		calendar  Calendar
		from, end string
	}{
		"a start belongs to its cycle":  {Calendar{Cycle: Day}, "2026-12-01T00:00:00Z", "2026-12-02T00:00:00Z"},
		"a day of 23 hours":             {Calendar{Cycle: Day, Zone: "America/New_York"}, "2027-03-14T05:00:00Z", "2027-03-15T04:00:00Z"},
		"a day of 25 hours":             {Calendar{Cycle: Day, Zone: "America/New_York"}, "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},
		"midnight is skipped":           {Calendar{Cycle: Day, Zone: "America/Sao_Paulo"}, "2018-11-03T12:00:00Z", "2018-11-04T03:00:00Z"},
		"midnight comes twice":          {Calendar{Cycle: Day, Zone: "America/Havana"}, "2023-11-04T12:00:00Z", "2023-11-05T04:00:00Z"},
		"the second one starts nothing": {Calendar{Cycle: Day, Zone: "America/Havana"}, "2023-11-05T04:30:00Z", "2023-11-06T05:00:00Z"},
		"a whole day is skipped":        {Calendar{Cycle: Day, Zone: "Pacific/Apia"}, "2011-12-29T22:00:00Z", "2011-12-30T10:00:00Z"},
		"Sunday ends the week":          {Calendar{Cycle: Week}, "2027-01-03T23:59:59Z", "2027-01-04T00:00:00Z"},
		"Monday starts one":             {Calendar{Cycle: Week}, "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"},
		"a month in the east":           {Calendar{Cycle: Month, Zone: "Asia/Shanghai"}, "2026-11-30T16:00:00Z", "2026-12-31T16:00:00Z"},
		"before the anchor day":         {Calendar{Cycle: Month, AnchorDay: 15}, "2026-12-14T00:00:00Z", "2026-12-15T00:00:00Z"},
		"day 31 in February":            {Calendar{Cycle: Month, AnchorDay: 31}, "2027-01-31T00:00:00Z", "2027-02-28T00:00:00Z"},
		"day 31 in a leap year":         {Calendar{Cycle: Month, AnchorDay: 31}, "2028-02-28T12:00:00Z", "2028-02-29T00:00:00Z"},
		"day 31 comes back":             {Calendar{Cycle: Month, AnchorDay: 31}, "2027-02-28T00:00:00Z", "2027-03-31T00:00:00Z"},
		"a year in the west":            {Calendar{Cycle: Year, Zone: "Pacific/Honolulu"}, "2027-01-01T09:00:00Z", "2027-01-01T10:00:00Z"},
		"an unknown zone is UTC":        {Calendar{Cycle: Day, Zone: "No/Where"}, "2026-12-01T12:00:00Z", "2026-12-02T00:00:00Z"},
	} {
		from, err := time.Parse(time.RFC3339, c.from)
		require.NoError(t, err)
		assert.Equal(t, c.end, c.calendar.End(from).UTC().Format(time.RFC3339), name)
	}
}

// These zones change, or have changed, their clocks at midnight or by odd amounts.
func TestEveryDayEndsWhenTheLocalDateChanges(t *testing.T) {
	start := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	for _, name := range []string{
		"America/Santiago", "America/Havana", "America/Asuncion", "America/Nuuk", "Atlantic/Azores",
		"Asia/Beirut", "Asia/Amman", "Asia/Gaza", "Asia/Tehran", "Africa/Cairo", "Australia/Lord_Howe",
	} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		date := func(at time.Time) string { return at.In(zone).Format(time.DateOnly) }
		for from := start.AddDate(-8, 0, 0); from.Before(start.AddDate(2, 0, 0)); {
			end := Calendar{Cycle: Day, Zone: name}.End(from)
			require.Equal(t, date(from), date(end.Add(-time.Microsecond)), name)
			require.Less(t, date(from), date(end), name)
			from = end
		}
	}
}
