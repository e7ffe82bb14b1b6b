package plan

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const maxHoursSize = 64

var (
	// Between the times is a hyphen, any dash or a minus sign, since editors and phones put one for another.
	hoursText = regexp.MustCompile(`^(\d\d?):(\d\d)[\s\p{Zs}]*[\p{Pd}\x{2212}][\s\p{Zs}]*(\d\d?):(\d\d)$`)
	// zoneName leaves out the endless other spellings of a zone's file, such as Europe//London.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[\w+-]+)*$`)
	// zones has one copy of each zone in use, since a zone takes kilobytes and a plan may name it thousands of times.
	zones sync.Map
)

func (m *match) addSchedule(spec *Schedule) (err error) {
	if spec == nil {
		return nil
	}
	s := &schedule{}
	if s.from, err = parseInstant("from", spec.From, 0); err != nil {
		return err
	}
	if s.until, err = parseInstant("until", spec.Until, endless); err != nil {
		return err
	}
	switch m.schedule = s; {
	case s.until <= s.from:
		return invalid("until", "must be after from")
	case spec.Days != nil || spec.Hours != "":
		s.week, err = compileWeek(spec)
	case spec.Timezone != "":
		return invalid("timezone", "is used only with days or hours; from and until carry their own offset, as in 2027-06-01T10:00:00+02:00")
	case spec.From == nil && spec.Until == nil:
		return fault.At("", "is empty; leave it out or give it from, until, days or hours")
	}
	return err
}

// parseInstant refuses the zero time too, which would be lost when the plan is stored.
func parseInstant(name string, given *time.Time, fallback int64) (int64, error) {
	switch {
	case given == nil:
		return fallback, nil
	case given.Unix() < 0:
		return 0, invalid(name, "must not be before 1970; leave it out for a span that is open at that end")
	}
	return given.UnixMicro(), nil
}

func compileWeek(spec *Schedule) (*week, error) {
	w := &week{end: day}
	return w, cmp.Or(w.setDays(spec.Days), w.setHours(spec.Hours), w.setZone(spec.Timezone))
}

func (w *week) setDays(names []string) error {
	var days []time.Weekday
	if err := parseList(&days, "days", names, parseDay); err != nil {
		return err
	}
	for d := range w.days {
		w.days[d] = names == nil
	}
	for _, d := range days {
		w.days[d] = true
	}
	return nil
}

// parseDay takes three or more letters of a day's name, so Tues and THURSDAY do too.
func parseDay(text string) (time.Weekday, error) {
	typed := strings.TrimSpace(text)
	for d := range time.Weekday(7) {
		if name := d.String(); len(typed) >= 3 && len(typed) <= len(name) && strings.EqualFold(typed, name[:len(typed)]) {
			return d, nil
		}
	}
	return 0, badValue(text, "must be one day: mon, tue, wed, thu, fri, sat or sun")
}

func (w *week) setHours(text string) error {
	if text == "" {
		return nil
	}
	refuse := func(problem string) error { return invalid("hours", "%q %s", wire.Excerpt(text), problem) }
	var parts []string
	if len(text) <= maxHoursSize {
		parts = hoursText.FindStringSubmatch(strings.TrimSpace(text))
	}
	if parts == nil {
		return refuse(`must be one span on the 24-hour clock, such as "09:00-18:00"`)
	}
	w.start, w.end = timeOfDay(parts[1], parts[2]), timeOfDay(parts[3], parts[4])
	switch {
	case w.start < 0 || w.end < 0:
		return refuse("must have times from 00:00 to 24:00")
	case w.start == day:
		return refuse("could start on either of two days; start it at 00:00")
	case w.start == w.end:
		return refuse(`could mean no time or a whole day; for a whole day write "00:00-24:00"`)
	case w.end < w.start:
		w.end += day
	}
	return nil
}

// timeOfDay is negative if no clock shows these digits.
func timeOfDay(hours, minutes string) time.Duration {
	h, _ := strconv.Atoi(hours)
	m, _ := strconv.Atoi(minutes)
	if sum := time.Duration(h*60+m) * time.Minute; m < 60 && sum <= day {
		return sum
	}
	return -1
}

func (w *week) setZone(name string) error {
	name = cmp.Or(name, "UTC")
	if known, ok := zones.Load(name); ok {
		w.zone = known.(*time.Location)
		return nil
	}
	var err error
	if w.zone, err = loadZone(name); err != nil || !zoneName.MatchString(name) {
		return badZone(name)
	}
	zones.Store(name, w.zone)
	return nil
}
