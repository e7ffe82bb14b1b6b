package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04", text)
	require.NoError(t, err)
	return at
}

func denying(schedules ...string) string {
	return `{"deny": [{"time": {` + strings.Join(schedules, `}}, {"time": {`) + `}}]}`
}

func TestSpanIncludesItsStartAndNotItsEnd(t *testing.T) {
	const berlin = `, "timezone": "Europe/Berlin"`
	// Each case lists, in UTC, a time outside any span and then every start and end that follows. 4 December is a Friday.
	for schedule, edges := range map[string][]string{
		`"from": "2026-12-04T10:00:00+02:00", "until": "2026-12-04T09:00:00Z"`: {"2026-12-01 00:00", "2026-12-04 08:00", "2026-12-04 09:00"},

		`"days": ["fri"], "hours": "22:00-06:00"`:     {"2026-12-04 01:00", "2026-12-04 22:00", "2026-12-05 06:00", "2026-12-11 22:00", "2026-12-12 06:00"},
		`"days": ["sat"], "hours": "23:00-00:00"`:     {"2026-12-04 01:00", "2026-12-05 23:00", "2026-12-06 00:00"},
		`"days": ["sun", "sat"]`:                      {"2026-12-04 01:00", "2026-12-05 00:00", "2026-12-07 00:00"},
		`"days": ["mon"], "timezone": "Asia/Kolkata"`: {"2026-12-04 01:00", "2026-12-06 18:30", "2026-12-07 18:30"},

		`"hours": "09:00-18:00", "from": "2026-12-04T12:00:00Z", "until": "2026-12-05T10:00:00Z"`: {
			"2026-12-03 00:00", "2026-12-04 12:00", "2026-12-04 18:00", "2026-12-05 09:00", "2026-12-05 10:00",
		},

		// Berlin skips 02:00 to 03:00 on 28 March, and has it twice on 31 October.
		`"hours": "22:00-06:00"` + berlin: {"2027-03-27 12:00", "2027-03-27 21:00", "2027-03-28 04:00", "2027-03-28 20:00", "2027-03-29 04:00"},
		`"hours": "23:00-06:00"` + berlin: {"2027-10-30 12:00", "2027-10-30 21:00", "2027-10-31 05:00", "2027-10-31 22:00", "2027-11-01 05:00"},
		`"hours": "02:30-04:00"` + berlin: {"2027-03-27 12:00", "2027-03-28 01:00", "2027-03-28 02:00"},
		`"hours": "02:10-02:50"` + berlin: {"2027-03-27 12:00", "2027-03-29 00:10", "2027-03-29 00:50"},
		`"hours": "02:00-02:30"` + berlin: {"2027-10-30 12:00", "2027-10-31 00:00", "2027-10-31 00:30", "2027-10-31 01:00", "2027-10-31 01:30"},
		// Havana skips midnight itself.
		`"days": ["sun"], "timezone": "America/Havana"`: {"2027-03-13 12:00", "2027-03-14 05:00", "2027-03-15 04:00"},
	} {
		p := planOf(t, denying(schedule))
		for i := 1; i < len(edges); i++ {
			from, until, inside := instant(t, edges[i-1]), instant(t, edges[i]), i%2 == 0
			for at := from; at.Before(until); at = at.Add(10 * time.Minute) {
				require.Equal(t, inside, p.Denies(&Subject{}, at), "%s at %v", schedule, at)
			}
			assert.Equal(t, inside, p.Denies(&Subject{}, until.Add(-time.Microsecond)), "%s just before %v", schedule, until)
			assert.Equal(t, !inside, p.Denies(&Subject{}, until), "%s at %v", schedule, until)
			if wait, _ := p.DeniedFor(&Subject{}, from); inside {
				assert.Equal(t, until.Sub(from), wait, "%s from %v", schedule, from)
			}
		}
	}
}

func TestDaysAndHoursAreTakenAsPeopleTypeThem(t *testing.T) {
	weekOf := func(fields string) *week { return planOf(t, denying(fields)).deny.matches[0].schedule.week }
	for _, hours := range []string{"9:00-24:00", " 09:00 - 24:00 ", "9:00–0:00", "09:00\u00a0—\u00a000:00", "9:00−24:00"} {
		assert.Equal(t, weekOf(`"hours": "09:00-24:00"`), weekOf(`"hours": "`+hours+`"`), hours)
	}
	assert.Equal(t, weekOf(`"days": ["mon", "tue", "thu"]`), weekOf(`"days": ["THURSDAY", " Mon ", "Tues", "monday"], "hours": "0:00-24:00"`))
}

func TestBadScheduleSaysWhy(t *testing.T) {
	for _, c := range [][3]string{
		{``, "", "is empty"},
		{`"hours": "09:00-9:00"`, "/hours", "no time or a whole day"},
		{`"hours": "00:00-00:00"`, "/hours", "00:00-24:00"},
		{`"hours": "24:00-06:00"`, "/hours", "either of two days"},
		{`"hours": "09:00-24:01"`, "/hours", "from 00:00 to 24:00"},
		{`"hours": "09:60-12:00"`, "/hours", "from 00:00 to 24:00"},
		{`"hours": "9-5"`, "/hours", "24-hour clock"},
		{`"hours": "9:00-5:00pm"`, "/hours", "24-hour clock"},
		{`"hours": "9:00-12:00,13:00-18:00"`, "/hours", "one span"},
		{`"hours": "9:00` + strings.Repeat(" ", maxHoursSize) + `-12:00"`, "/hours", "one span"},
		{`"days": []`, "/days", "empty list"},
		{`"days": ["mon", "t"]`, "/days/1", "must be one day"},
		{`"days": ["mon-fri"]`, "/days/0", "must be one day"},
		{`"days": ["month"]`, "/days/0", "must be one day"},
		{`"days": ["mon"], "timezone": "Local"`, "/timezone", "IANA"},
		{`"days": ["mon"], "timezone": "Europe//Berlin"`, "/timezone", "IANA"},
		{`"days": ["mon"], "timezone": "+02:00"`, "/timezone", "IANA"},
		{`"until": "2027-01-01T00:00:00Z", "timezone": "Asia/Tokyo"`, "/timezone", "only with days or hours"},
		{`"from": "2027-01-01T01:00:00+01:00", "until": "2027-01-01T00:00:00Z"`, "/until", "after from"},
		{`"until": "0001-01-01T00:00:00Z"`, "/until", "before 1970"},
		{`"from": "2027-01-01T10:00:00"`, "/from", "RFC 3339"},
	} {
		_, err := compileText(denying(c[0]))
		assertInvalid(t, err, "/deny/0/time"+c[1], c[2])
	}
}

func TestDenialThatNeverEndsHasNoTime(t *testing.T) {
	const night, daytime = `"hours": "18:00-09:00", "timezone": "Europe/Berlin"`, `"hours": "09:00-18:00", "timezone": "Europe/Berlin"`
	for _, text := range []string{
		denying(`"from": "2020-01-01T00:00:00Z"`), denying(`"until": "9999-12-31T23:59:59Z"`), denying(night, daytime), denying(`"hours": "0:00-24:00"`),
		`{"deny": [{"time": {"until": "2027-01-01T00:00:00Z"}}, {"absent": ["user"]}]}`,
	} {
		_, ends := planOf(t, text).DeniedFor(&Subject{}, start)
		assert.False(t, ends, text)
	}
	wait, _ := planOf(t, denying(night, daytime+`, "until": "2031-06-02T12:00:00Z"`)).DeniedFor(&Subject{}, start)
	assert.Equal(t, instant(t, "2031-06-02 12:00"), start.Add(wait), "years of spans that touch")
}

func drawSchedule(t *rapid.T, around time.Time) *Schedule {
	half := func(n int) string { return fmt.Sprintf("%d:%02d", n%48/2, n%2*30) }
	begins := rapid.IntRange(0, 47).Draw(t, "start")
	s := &Schedule{
		Days: someOf(t, "days", "fri", "sat", "sun", "mon"), Hours: half(begins) + "-" + half(begins+rapid.IntRange(1, 47).Draw(t, "length")),
		Timezone: rapid.SampledFrom([]string{"", "Europe/Berlin", "Australia/Lord_Howe"}).Draw(t, "zone"),
	}
	if rapid.Bool().Draw(t, "bounded") {
		s.From = new(around.Add(time.Duration(rapid.IntRange(-20, 20).Draw(t, "from")) * time.Hour))
		s.Until = new(s.From.Add(time.Duration(rapid.IntRange(1, 300).Draw(t, "until")) * time.Hour))
	}
	return s
}

func TestDeniedForFindsWhatTryingEveryHalfHourFinds(t *testing.T) {
	changes := []time.Time{instant(t, "2027-03-27 00:00"), instant(t, "2027-04-03 00:00"), instant(t, "2027-10-02 00:00"), instant(t, "2027-10-30 00:00")}
	rapid.Check(t, func(t *rapid.T) {
		now := rapid.SampledFrom(changes).Draw(t, "day").Add(time.Duration(rapid.IntRange(0, 48).Draw(t, "hour")) * time.Hour)
		var spec Spec
		for range rapid.IntRange(1, 7).Draw(t, "entries") {
			spec.Deny = append(spec.Deny, Match{Method: someOf(t, "method", "GET", "PUT"), Time: drawSchedule(t, now)})
		}
		p, err := CompileNew(spec)
		require.NoError(t, err)
		subject, free := &Subject{Method: "GET"}, now
		fits := func(m *match) bool { return m.bind(new(p.bind(subject, p.clockAt(free)))) }
		for slices.ContainsFunc(p.deny.matches, fits) {
			if free = free.Add(30 * time.Minute); free.Sub(now) > 20*day {
				return
			}
		}
		wait, ends := p.DeniedFor(subject, now)
		require.True(t, ends)
		require.Equal(t, free.Sub(now), wait)
	})
}

func TestTimedEntriesStayWithinThePlansBounds(t *testing.T) {
	const weekly = `"time": {"days": ["tue"], "timezone": "America/New_York"}`
	blocks := `{"deny": [` + listOf(20_000, `{"user": [#], `+weekly+`}`) + `]}`
	requireLinearCost(t, blocks)
	assert.Less(t, planOf(t, blocks).steps, 20, "entries are still found by their values")

	_, err := compileText(`{"deny": [` + listOf(2001, `{`+weekly+`}`) + `]}`)
	require.ErrorContains(t, err, "at most 10,000")
	_, err = compileText(denying(`"days": [` + listOf(maxValues+1, `"mon"`) + `]`))
	require.ErrorContains(t, err, "at most 300,000 values")
}

func TestSearchThatRunsOutOfStepsErrsEarly(t *testing.T) {
	var spec Spec
	for i := range 4000 {
		from := start.Add(time.Duration(i) * time.Minute)
		spec.Deny = append(spec.Deny, Match{Time: &Schedule{From: &from, Until: new(from.Add(time.Minute))}})
	}
	p, err := CompileNew(spec)
	require.NoError(t, err)
	wait, ends := p.DeniedFor(&Subject{}, start)
	assert.True(t, ends)
	assert.Equal(t, time.Duration(searchSteps/p.steps)*time.Minute, wait)
}

func TestTimedAllowEntryForAnEscapedSlashEnds(t *testing.T) {
	p := planOf(t, `{"allow": [{"endpoint": ["/repos/a%2Fb/**"], "time": {"until": "2026-12-02T00:00:00Z"}}]}`)
	subject := &check{endpoint: "/repos/a%2Fb/c"}.request().Subject
	assert.True(t, p.Exempts(subject, start))
	assert.False(t, p.Exempts(subject, start.Add(day)))
}

func BenchmarkSchedules(b *testing.B) {
	const night = `"time": {"hours": "22:00-06:00", "timezone": "Europe/Berlin"}`
	for _, match := range [][2]string{{"untimed", `"method": ["GET"]`}, {"timed", night}} {
		p, err := compileText(bucketWith(`"by": ["user"], "match": {` + match[1] + `}`))
		require.NoError(b, err)
		request := check{user: "42", method: "GET"}.request()
		b.Run(match[0], func(b *testing.B) {
			for b.Loop() {
				p.Select(request, testContext)
			}
		})
		selection := p.Select(request, testContext)
		b.Run(match[0]+"/retry time", func(b *testing.B) {
			for b.Loop() {
				p.Reopens(request, testContext, &selection, []Hold{{Wait: time.Second}})
			}
		})
	}
}
