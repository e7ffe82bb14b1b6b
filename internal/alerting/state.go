package alerting

import (
	"slices"
	"time"
)

// State is how an alert stands.
type State string // @name AlertState

// The states. Muted is only shown: underneath, a muted alert goes through the other three.
const (
	OK      State = "ok"
	Pending State = "pending"
	Firing  State = "firing"
	Muted   State = "muted"
)

const (
	// clearShare ends an incident at once: with a threshold of 10%, when the rate falls to 5%.
	clearShare = 0.5
	// Between that and the threshold, the rate must stay there for the length of the window, kept within these bounds.
	shortestCalm = time.Minute
	longestCalm  = 15 * time.Minute
)

// Reading is one window of checks.
type Reading struct {
	RejectRate float64 `json:"reject_rate" validate:"required"`
	Checks     int64   `json:"checks" validate:"required" format:"int64"`
	Rejected   int64   `json:"rejected" validate:"required" format:"int64"`
} // @name AlertReading

func newReading(checks, rejected int64) Reading {
	return Reading{RejectRate: float64(rejected) / float64(max(checks, 1)), Checks: checks, Rejected: rejected}
}

func (c *Condition) breachedBy(r Reading) bool {
	return r.Checks >= c.MinChecks && r.RejectRate > c.Threshold
}

// status is what an alert remembers between evaluations.
type status struct {
	// State is always OK for a breaker alert, or nodes of the first release would evaluate it as one on a reject rate.
	State State     `json:"state"`
	Since time.Time `json:"since,omitzero"`
	// CalmSince is when a firing alert's condition last stopped holding.
	CalmSince time.Time `json:"calm_since,omitzero"`
	// Told are the channels that have had the firing notice, and so are owed the resolved one.
	Told   []string  `json:"told,omitempty"`
	ToldAt time.Time `json:"told_at,omitzero"`
	// Incident is the open one or, for a quota alert, the one that takes this hour's overflow. For a breaker alert it
	// is the newest open one, which is the overflow while there is one.
	Incident string `json:"incident,omitzero"`
	// Reached counts a quota or breaker alert's incidents in the hour that began at Since.
	Reached int `json:"reached,omitzero"`
}

// observation is all that one evaluation knows beside the alert itself.
type observation struct {
	Reading
	at time.Time
	// recipients is the channels that may be told now: none while the alert is muted.
	recipients []string
}

// transition is a change of status, with the event that it adds to the incident, if any.
type transition struct {
	to     status
	event  EventType
	notify []string
}

// step is the whole logic of a reject-rate alert. It returns nil if nothing changes.
func step(s *Settings, from status, o observation) *transition {
	switch breached := s.breachedBy(o.Reading); {
	case o.at.Before(from.Since):
		// A node whose clock is behind sees a window that another has dealt with.
		return nil
	case from.State == Firing && breached:
		return stillBreached(s, from, o)
	case from.State == Firing:
		return calming(s, from, o)
	case !breached && from.State == Pending:
		return &transition{to: status{State: OK, Since: o.at}}
	case !breached:
		return nil
	case s.Hold == 0 || from.State == Pending && o.at.Sub(from.Since) >= time.Duration(s.Hold):
		return &transition{to: status{State: Firing, Since: o.at, Told: o.recipients, ToldAt: o.at}, event: Fired, notify: o.recipients}
	case from.State == OK:
		return &transition{to: status{State: Pending, Since: o.at}}
	}
	return nil
}

func stillBreached(s *Settings, from status, o observation) *transition {
	next := &transition{to: from}
	next.to.CalmSince = time.Time{}
	untold := without(o.recipients, from.Told)
	switch {
	case len(untold) > 0:
		next.event, next.notify = Announced, untold
		next.to.Told, next.to.ToldAt = slices.Concat(from.Told, untold), o.at
	case len(o.recipients) > 0 && s.RemindEvery > 0 && o.at.Sub(from.ToldAt) >= time.Duration(s.RemindEvery):
		next.event, next.notify, next.to.ToldAt = Reminded, o.recipients, o.at
	case from.CalmSince.IsZero():
		return nil
	}
	return next
}

func calming(s *Settings, from status, o observation) *transition {
	calmPeriod := min(max(time.Duration(s.Window), shortestCalm), longestCalm)
	switch {
	case o.RejectRate <= s.Threshold*clearShare, !from.CalmSince.IsZero() && o.at.Sub(from.CalmSince) >= calmPeriod:
		return closing(from, Resolved, o.at)
	case from.CalmSince.IsZero():
		from.CalmSince = o.at
		return &transition{to: from}
	}
	return nil
}

func closing(from status, why EventType, at time.Time) *transition {
	return &transition{to: status{State: OK, Since: at}, event: why, notify: from.Told}
}
