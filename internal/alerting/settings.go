package alerting

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Type is what an alert watches.
type Type string // @name AlertType

// The types of alert.
const (
	RejectRate Type = "reject_rate"
	Quota      Type = "quota"
	Breaker    Type = "breaker"
)

const (
	day = 24 * time.Hour

	defaultRejectRate = 0.05
	defaultQuotaShare = 0.8
	defaultWindow     = 5 * time.Minute
	defaultMinChecks  = 20

	maxMinChecks = 1_000_000_000_000
	maxChannels  = 100
)

// Condition is when an alert goes off.
type Condition struct {
	Type Type `json:"type" validate:"required"`
	// A share: of the checks that are rejected, or of a quota's limit that is used. It is 0 for a breaker alert.
	Threshold float64 `json:"threshold" validate:"required" example:"0.05"`
	// What a quota alert looks at, if that is not usage. Its threshold is then 0.
	On Measure `json:"on,omitzero"`
	// The balance under which an alert on it fires.
	Below  int64         `json:"below,omitzero" format:"int64"`
	Window wire.Duration `json:"window,omitzero" swaggertype:"string" example:"5m"`
	// A window with fewer checks never fires.
	MinChecks int64 `json:"min_checks,omitzero" format:"int64"`
	// How long the rate must stay above the threshold before the alert fires.
	Hold wire.Duration `json:"hold,omitzero" swaggertype:"string" example:"1m"`
	Key  string        `json:"key,omitzero"`
	Plan string        `json:"plan,omitzero"`
	Rule string        `json:"rule,omitzero"`
}

func (c *Condition) filter() usage.Filter {
	return usage.Filter{Key: c.Key, Plan: c.Plan, Rule: c.Rule}
}

// Settings are what a tenant chooses about an alert.
type Settings struct {
	Name string `json:"name" validate:"required"`
	Condition
	// Null is all the tenant's channels, future ones too.
	Channels    *[]string     `json:"channels" validate:"required" extensions:"x-nullable"`
	RemindEvery wire.Duration `json:"remind_every,omitzero" swaggertype:"string" example:"1h"`
	MutedUntil  time.Time     `json:"muted_until,omitzero" format:"date-time"`
}

func (s *Settings) muted(now time.Time) bool { return now.Before(s.MutedUntil) }

// channelsAmong returns those of the tenant's channels that the alert uses.
func (s *Settings) channelsAmong(existing []string) []string {
	if s.Channels == nil {
		return existing
	}
	return slices.DeleteFunc(slices.Clone(*s.Channels), func(id string) bool { return !slices.Contains(existing, id) })
}

// Fields makes or edits an alert. In an edit, a field left out stays and null restores its default.
type Fields struct {
	// Required for a new alert.
	Name wire.Change[string] `json:"name" swaggertype:"string" example:"Too many rejections"`
	// Default reject_rate. It cannot be changed later.
	Type wire.Change[Type] `json:"type" swaggertype:"string" enums:"reject_rate,quota,breaker"`
	// A share from 0 to 1. Default 0.05, or 0.8 for a quota alert. A breaker alert has none.
	Threshold wire.Change[float64] `json:"threshold" swaggertype:"number" example:"0.05"`
	// For a quota alert. Default usage.
	On wire.Change[Measure] `json:"on" swaggertype:"string" enums:"usage,balance,overage"`
	// Required for an alert on the balance, which fires under this.
	Below wire.Change[wire.Count] `json:"below" swaggertype:"integer" format:"int64"`
	// From 10s to 24h. Default 5m.
	Window wire.Change[wire.Duration] `json:"window" swaggertype:"string" example:"5m"`
	// Default 20.
	MinChecks wire.Change[wire.Count] `json:"min_checks" swaggertype:"integer" example:"20"`
	// Up to 24h. Default none.
	Hold wire.Change[wire.Duration] `json:"hold" swaggertype:"string" extensions:"x-nullable"`
	// The id of an API key.
	Key  wire.Change[string] `json:"key" swaggertype:"string" extensions:"x-nullable"`
	Plan wire.Change[string] `json:"plan" swaggertype:"string" extensions:"x-nullable"`
	Rule wire.Change[string] `json:"rule" swaggertype:"string" extensions:"x-nullable"`
	// Ids of channels. Default: all of them. An empty list sends nothing.
	Channels wire.Change[[]string] `json:"channels" swaggertype:"array,string" extensions:"x-nullable"`
	// From 1m to 30d. Default: no reminders.
	RemindEvery wire.Change[wire.Duration] `json:"remind_every" swaggertype:"string" extensions:"x-nullable"`
	MutedUntil  wire.Change[time.Time]     `json:"muted_until" swaggertype:"string" format:"date-time" extensions:"x-nullable"`
} // @name AlertFields

// onto returns the settings after the change. A new alert starts from the zero Settings.
func (f *Fields) onto(s Settings, now time.Time) (_ Settings, err error) {
	if s.Name, err = wire.Label("name", f.Name.Onto(s.Name)); err != nil {
		return s, err
	}
	if err := f.applyType(&s); err != nil {
		return s, err
	}
	s.Key, s.Plan, s.Rule = strings.TrimSpace(f.Key.Onto(s.Key)), strings.TrimSpace(f.Plan.Onto(s.Plan)), strings.TrimSpace(f.Rule.Onto(s.Rule))
	applyCondition := map[Type]func(*Settings) error{RejectRate: f.applyRejectRate, Quota: f.applyQuota, Breaker: f.applyBreaker}[s.Type]
	err = cmp.Or(applyCondition(&s), f.applyChannels(&s), f.applyMute(&s, now))
	return s, err
}

func (f *Fields) applyType(s *Settings) error {
	switch chosen := cmp.Or(f.Type.To.Value, s.Type, RejectRate); {
	case chosen != RejectRate && chosen != Quota && chosen != Breaker:
		return fault.At("/type", "type must be reject_rate, quota or breaker, not %q", wire.Excerpt(string(chosen)))
	case s.Type == "" && chosen == Quota:
		s.Condition = Condition{Type: Quota, Threshold: defaultQuotaShare}
	case s.Type == "" && chosen == Breaker:
		s.Condition = Condition{Type: Breaker}
	case s.Type == "":
		s.Condition = defaultCondition
	case s.Type != chosen:
		return fault.At("/type", "type cannot be changed; make a new alert")
	}
	return nil
}

var defaultCondition = Condition{
	Type: RejectRate, Threshold: defaultRejectRate, Window: wire.Duration(defaultWindow), MinChecks: defaultMinChecks,
}

// changed is Change.Onto for a field whose default is not zero.
func changed[T any](change wire.Change[T], present, fallback T) T {
	if change.Given {
		return change.To.Or(fallback)
	}
	return present
}

func (f *Fields) applyRejectRate(s *Settings) error {
	s.Threshold = changed(f.Threshold, s.Threshold, defaultRejectRate)
	s.Window = changed(f.Window, s.Window, defaultCondition.Window)
	s.MinChecks = int64(changed(f.MinChecks, wire.Count(s.MinChecks), defaultMinChecks))
	s.Hold, s.RemindEvery = f.Hold.Onto(s.Hold), f.RemindEvery.Onto(s.RemindEvery)
	switch {
	case f.On.To.Set || f.Below.To.Set:
		return fault.At("/type", "on and below are only for a quota alert")
	case s.Threshold < 0 || s.Threshold >= 1:
		return fault.At("/threshold", "threshold must be a share from 0 to below 1, such as 0.05 for 5%%")
	case !within(s.Window, 10*time.Second, day):
		return fault.At("/window", "window must be from 10s to 24h")
	case s.MinChecks < 0 || s.MinChecks > maxMinChecks:
		return fault.At("/min_checks", "min_checks must be from 0 to 10^12")
	case !within(s.Hold, 0, day):
		return fault.At("/hold", "hold must be from 0s to 24h")
	case s.RemindEvery != 0 && !within(s.RemindEvery, time.Minute, 30*day):
		return fault.At("/remind_every", "remind_every must be from 1m to 30d, or null for no reminders")
	}
	return nil
}

func within(d wire.Duration, least, most time.Duration) bool {
	return least <= time.Duration(d) && time.Duration(d) <= most
}

func (f *Fields) applyQuota(s *Settings) error {
	return cmp.Or(f.applyMeasure(s), f.refuseRateFields(s.Type))
}

// applyBreaker takes a threshold of 0, which is what reading the alert gives.
func (f *Fields) applyBreaker(s *Settings) error {
	return cmp.Or(s.Type.refuse("threshold", f.Threshold.To.Value != 0), s.Type.refuse("on", f.On.To.Set),
		s.Type.refuse("below", f.Below.To.Set), f.refuseRateFields(s.Type))
}

func (f *Fields) refuseRateFields(t Type) error {
	return cmp.Or(t.refuse("window", f.Window.To.Set), t.refuse("min_checks", f.MinChecks.To.Set),
		t.refuse("hold", f.Hold.To.Set), t.refuse("remind_every", f.RemindEvery.To.Set))
}

func (t Type) refuse(field string, given bool) error {
	if given {
		return fault.At("/"+field, "%s is not used by a %s alert", field, t)
	}
	return nil
}

func (f *Fields) applyChannels(s *Settings) error {
	switch ids := f.Channels.To; {
	case len(ids.Value) > maxChannels:
		return fault.At("/channels", "channels must have at most %d ids", maxChannels)
	case ids.Set:
		s.Channels = new(slices.Compact(slices.Sorted(slices.Values(ids.Value))))
	case f.Channels.Given:
		s.Channels = nil
	}
	return nil
}

func (f *Fields) applyMute(s *Settings, now time.Time) error {
	s.MutedUntil = database.Time(f.MutedUntil.Onto(s.MutedUntil))
	if f.MutedUntil.To.Set && (!s.muted(now) || s.MutedUntil.After(now.AddDate(10, 0, 0))) {
		return fault.At("/muted_until", "muted_until must be in the next ten years; null ends a mute")
	}
	return nil
}
