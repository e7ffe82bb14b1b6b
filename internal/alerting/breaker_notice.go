package alerting

import (
	"cmp"
	"fmt"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
)

type breakerData struct {
	commonData
	BreakerName
	Event    EventType `json:"event"`
	Subject  string    `json:"subject,omitzero"`
	Overflow bool      `json:"overflow,omitzero"`
}

func (s *Service) breakerAnnouncement(a *alertRow, incident *Incident, what EventType, channels []string) announcement {
	data := breakerData{s.commonData(a, incident.ID), *incident.Breaker, what, incident.Subject, incident.Overflow > 0}
	data.Alert = cmp.Or(data.Alert, incident.Alert)
	kind, title := headingOf(what)
	notice := delivery.Notice{Thread: a.ID, Type: kind, Data: data, Title: title + data.Alert, Lines: data.lines(), URL: data.URL}
	return announcement{Event{IncidentID: incident.ID, Type: what, At: s.now()}, notice, channels}
}

func (d *breakerData) lines() []string {
	which := fmt.Sprintf("%s: breaker %s of plan %s", whose(d.Owner, d.Subject), d.Rule, d.Plan)
	switch {
	case endedByUser[d.Event] != "":
		return []string{endedByUser[d.Event], which + " may still be open."}
	case d.Event == Resolved && d.Overflow:
		return []string{"All the breakers that this incident stood for have closed."}
	case d.Event == Resolved:
		return []string{which + " has closed."}
	case d.Overflow:
		return []string{which + " is open.", fmt.Sprintf("More than %d breakers have opened within an hour. For the rest of that hour, "+
			"others are counted in this incident and not announced.", incidentsPerHour)}
	}
	return []string{which + " is open."}
}
