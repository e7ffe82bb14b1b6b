package planfile

import (
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Alert is an alert's settings. Its mute and its state are no part of a file.
type Alert struct {
	Kind Kind `json:"kind" validate:"required"`
	// What apply knows the alert by.
	Name string `json:"name" validate:"required"`
	// Default reject_rate. It cannot be changed later.
	Type alerting.Type `json:"type,omitzero"`
	// A share from 0 to 1. Default 0.05, or 0.8 for a quota alert. A breaker alert has none.
	Threshold *float64 `json:"threshold,omitzero"`
	// For a quota alert. Default usage.
	On alerting.Measure `json:"on,omitzero"`
	// Required for an alert on the balance, which fires under this.
	Below wire.Count `json:"below,omitzero"`
	// From 10s to 24h. Default 5m.
	Window *wire.Duration `json:"window,omitzero"`
	// A window with fewer checks never fires. Default 20.
	MinChecks *wire.Count `json:"min_checks,omitzero"`
	// How long the rate must stay above the threshold. Up to 24h.
	Hold wire.Duration `json:"hold,omitzero"`
	// The name of the one API key to watch.
	Key string `json:"key,omitzero"`
	// That key's owner, if several keys have its name.
	KeyOwner string `json:"key_owner,omitzero"`
	// The name of the one plan to watch.
	Plan string `json:"plan,omitzero"`
	// The name of the one rule to watch.
	Rule string `json:"rule,omitzero"`
	// Names of channels. Default: all of them. An empty list sends nothing.
	Channels *[]string `json:"channels,omitzero"`
	// From 1m to 30d. Default: no reminders.
	RemindEvery wire.Duration `json:"remind_every,omitzero"`
}

// AlertOf gives an alert as a file has it. The settings must have names in place of the key's and the channels' ids.
func AlertOf(s alerting.Settings) Alert {
	a := Alert{
		Kind: KindAlert, Name: s.Name, Type: s.Type, On: s.On, Below: wire.Count(s.Below), Hold: s.Hold,
		Key: s.Key, Plan: s.Plan, Rule: s.Rule, RemindEvery: s.RemindEvery,
	}
	if s.Type == alerting.RejectRate {
		a.Threshold, a.Window, a.MinChecks = &s.Threshold, &s.Window, new(wire.Count(s.MinChecks))
	} else if s.Threshold != 0 {
		a.Threshold = &s.Threshold
	}
	if s.Channels != nil {
		a.Channels = new(append([]string{}, slices.Compact(slices.Sorted(slices.Values(*s.Channels)))...))
	}
	return a
}

// Body is the alert as the API takes it, but for the names of its key and channels. What the file leaves out is null,
// which restores the default.
func (a *Alert) Body() map[string]any {
	return map[string]any{
		"name": a.Name, "type": orNull(a.Type), "threshold": a.Threshold, "on": orNull(a.On), "below": orNull(a.Below),
		"window": a.Window, "min_checks": a.MinChecks, "hold": orNull(a.Hold), "key": orNull(a.Key), "plan": orNull(a.Plan),
		"rule": orNull(a.Rule), "channels": a.Channels, "remind_every": orNull(a.RemindEvery),
	}
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// decode fills in the defaults, so that leaving one out is no difference.
func (a *Alert) decode(source Source) error {
	if err := source.decode(a, wire.Decode); err != nil {
		return err
	}
	for i := 0; a.Channels != nil && i < len(*a.Channels); i++ {
		(*a.Channels)[i] = strings.TrimSpace((*a.Channels)[i]) // as a channel's own name is
	}
	var fields alerting.Fields
	if err := recode(a.Body(), &fields); err != nil {
		return err
	}
	settings, err := fields.Settings(time.Time{}) // the time matters only to a mute
	if err != nil {
		return err
	}
	keyOwner := strings.TrimSpace(a.KeyOwner)
	if keyOwner != "" && settings.Key == "" {
		return fault.At("/key_owner", "key_owner is only used with key")
	}
	*a = AlertOf(settings)
	a.KeyOwner = keyOwner
	return nil
}

// recode reads a body as the server would.
func recode(body, into any) error {
	text, err := wire.Encode(body)
	if err != nil {
		return err
	}
	return wire.Decode(text, into)
}
