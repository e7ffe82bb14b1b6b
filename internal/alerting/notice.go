package alerting

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// commonData is in the data of every webhook.
type commonData struct {
	Alert     string  `json:"alert"`
	AlertID   string  `json:"alert_id"`
	Incident  string  `json:"incident"`
	Threshold float64 `json:"threshold"`
	URL       string  `json:"url"`
}

type rateData struct {
	commonData
	Reading
	Event       EventType                       `json:"event"`
	Window      wire.Duration                   `json:"window"`
	TopRules    []usage.RuleRejections          `json:"top_rules"`
	TopSubjects []decisionlog.SubjectRejections `json:"top_subjects"`
}

type quotaData struct {
	commonData
	QuotaUse
	Subject  string `json:"subject,omitzero"`
	Overflow bool   `json:"overflow,omitzero"`
}

func (s *Service) commonData(a *alertRow, incidentID string) commonData {
	return commonData{
		Alert: a.Settings.V.Name, AlertID: a.ID, Incident: incidentID, Threshold: a.Settings.V.Threshold,
		URL: s.config.PublicURL + "/alerts/incidents/" + incidentID,
	}
}

func (s *Service) rateNotice(a *alertRow, event *Event, found *evidence) delivery.Notice {
	data := rateData{
		commonData: s.commonData(a, event.IncidentID), Event: event.Type, Window: a.Settings.V.Window,
		TopRules: found.rules, TopSubjects: found.subjects,
	}
	if found.reading != nil {
		data.Reading = *found.reading
	}
	kind, title := headingOf(event.Type)
	// The thread is the alert, so that one incident's end never arrives after the next one's start.
	return delivery.Notice{Thread: a.ID, Type: kind, Data: data, Title: title + data.Alert, Lines: data.lines(), URL: data.URL}
}

func headingOf(event EventType) (kind, title string) {
	switch event {
	case Fired, Announced:
		return "alert.firing", "Firing: "
	case Reminded:
		return "alert.firing", "Still firing: "
	}
	return "alert.resolved", "Resolved: "
}

var endedByUser = map[EventType]string{
	AlertEdited:  "The incident was closed because the alert's condition was edited.",
	AlertDeleted: "The incident was closed because the alert was deleted.",
}

func (d *rateData) lines() []string {
	lines := []string{d.summary()}
	for _, rule := range d.TopRules {
		lines = append(lines, fmt.Sprintf("%d rejected by %s of plan %s.", rule.Rejected, rejecter(rule.Rule), rule.Plan))
	}
	for _, top := range d.TopSubjects {
		lines = append(lines, fmt.Sprintf("%s: %d rejected by %s.", whose(top.Owner, top.Subject), top.Rejected, rejecter(top.Rule)))
	}
	return lines
}

func (d *rateData) summary() string {
	switch {
	case endedByUser[d.Event] != "":
		return endedByUser[d.Event]
	case d.Checks == 0:
		return fmt.Sprintf("There were no checks in the last %v.", d.Window)
	}
	return fmt.Sprintf("%s of checks were rejected in the last %v (%d of %d). The threshold is %s.",
		percent(d.RejectRate), d.Window, d.Rejected, d.Checks, percent(d.Threshold))
}

func (s *Service) quotaNotice(a *alertRow, incident *Incident) delivery.Notice {
	data := quotaData{commonData: s.commonData(a, incident.ID), QuotaUse: *incident.Quota, Subject: incident.Subject, Overflow: incident.Overflow > 0}
	title, lines := data.words(a.Settings.V.Below)
	if data.Overflow {
		lines = append(lines, fmt.Sprintf("More than %d counters have reached it within an hour. For the rest of that hour, "+
			"others are counted in this incident and not announced.", incidentsPerHour))
	}
	return delivery.Notice{Thread: incident.ID, Type: "quota.reached", Data: data, Title: title + data.Alert, Lines: lines, URL: data.URL}
}

func (d *quotaData) words(below int64) (title string, lines []string) {
	who, where, resets := whose(d.Owner, d.Subject), fmt.Sprintf("under rule %s of plan %s.", d.Rule, d.Plan), d.ResetsAt.Format(time.RFC3339)
	switch d.On {
	case Balance:
		return "Low balance: ", []string{fmt.Sprintf("%s has %d of credit left %s", who, *d.Credits, where), fmt.Sprintf("The alert fires below %d.", below)}
	case Overage:
		return "In overage: ", []string{fmt.Sprintf("%s has run up %d of overage %s", who, *d.Overage, where), "The cycle ends at " + resets + "."}
	}
	amount := strings.TrimSpace(fmt.Sprintf("%d of %d %s", d.Used, d.Limit, d.Unit))
	return "Quota reached: ", []string{
		fmt.Sprintf("%s has used %s %s", who, amount, where), fmt.Sprintf("The threshold is %s. The quota resets at %s.", percent(d.Threshold), resets),
	}
}

func rejecter(rule string) string {
	if rule == "" {
		return "the deny list"
	}
	return "rule " + rule
}

func whose(owner, subject string) string {
	switch {
	case owner == "" && subject == "":
		return "The whole team"
	case owner == "":
		return wire.Excerpt(subject) + " (across all owners)"
	case subject == "" && secret.IsID("key", owner):
		return "Key " + owner
	case subject == "":
		return "Owner " + owner
	case secret.IsID("key", owner):
		return fmt.Sprintf("%s (key %s)", wire.Excerpt(subject), owner)
	}
	return fmt.Sprintf("%s (owner %s)", wire.Excerpt(subject), owner)
}

func percent(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e5)/1e3, 'f', -1, 64) + "%"
}
