package delivery

import (
	"context"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	pagerDutyURL     = "https://events.pagerduty.com/v2/enqueue"
	routingKeyLength = 32
	// Both leave room for an ellipsis: in 1,024 characters, and in an event of 512 KB however it is escaped.
	longestSummary = 1020
	longestDetails = 64 << 10
)

// pagerDuty sends to the Events API v2.
type pagerDuty struct{ web *poster }

type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action"`
	DedupKey   string            `json:"dedup_key"`
	Payload    *pagerDutyPayload `json:"payload,omitzero"`
	Client     string            `json:"client,omitzero"`
	ClientURL  string            `json:"client_url,omitzero"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  string            `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Class     string            `json:"class"`
	Details   map[string]string `json:"custom_details"`
}

func (p pagerDuty) configure(to *target, fields ChannelFields) (err error) {
	if err := fields.allowOnly(routingKeyField, urlField); err != nil {
		return err
	}
	if to.RoutingKey, err = credential(routingKeyField, fields.RoutingKey, to.RoutingKey); err != nil {
		return err
	}
	if len(to.RoutingKey) != routingKeyLength {
		return fault.At("/routing_key", "routing_key must be the %d characters of an Events API v2 integration key", routingKeyLength)
	}
	if strings.TrimSpace(fields.URL.Onto(to.URL)) == "" {
		to.URL = pagerDutyURL
		return nil
	}
	return p.web.setURL(to, fields)
}

func (pagerDuty) show(to target) Destination {
	if to.URL == pagerDutyURL {
		return Destination{Hidden: []string{routingKeyField}}
	}
	return Destination{Hidden: []string{urlField, routingKeyField}}
}

// PagerDuty names no fixed rate. This one is our own.
func (pagerDuty) allowances(c *channelRow) []allowance {
	return []allowance{{id: allowanceID("pagerduty", c.Target.RoutingKey), rates: []rate{{60, time.Minute}}, pausable: true}}
}

// send resolves at once what is meant to wake nobody: a test or a statement. If that fails, the next try repeats the trigger,
// which PagerDuty adds to the incident that is still open. A reached quota has no end of its own, and is left to whoever it pages.
func (p pagerDuty) send(ctx context.Context, to target, id string, notice *Notice) error {
	key := dedupKey(id, notice)
	if notice.Type != resolvedType {
		if err := p.post(ctx, to, triggerOf(key, notice)); err != nil || notice.Type == firingType || notice.Type == quotaType {
			return err
		}
	}
	return p.post(ctx, to, pagerDutyEvent{Action: "resolve", DedupKey: key})
}

// dedupKey is the id of the notice's incident. A statement has none, and goes by the id of its delivery.
func dedupKey(id string, notice *Notice) string {
	if notice.Type == testType {
		return notice.Thread
	}
	about := aboutIncident{Incident: id}
	data, _ := wire.Encode(notice.Data) // it has been through the outbox as JSON
	wire.Skim(data, &about)
	return about.Incident
}

// aboutIncident is part of the data of every notice that an alert sends.
type aboutIncident struct {
	Incident string `json:"incident"`
}

func triggerOf(key string, notice *Notice) pagerDutyEvent {
	severity := "info"
	switch notice.Type {
	case firingType:
		severity = "error"
	case quotaType:
		severity = "warning"
	}
	return pagerDutyEvent{Action: "trigger", DedupKey: key, Client: "Headgate", ClientURL: notice.URL, Payload: &pagerDutyPayload{
		Summary: wire.Shorten(oneLine(notice.Title), longestSummary), Source: "Headgate", Severity: severity, Timestamp: notice.At.UTC(),
		Class: notice.Type, Details: map[string]string{"details": wire.Shorten(strings.TrimSpace(notice.details()), longestDetails)},
	}}
}

func (p pagerDuty) post(ctx context.Context, to target, event pagerDutyEvent) error {
	event.RoutingKey = to.RoutingKey
	body, err := wire.Encode(event)
	if err != nil {
		return err
	}
	return p.web.post(ctx, call{to: to, body: body}, byStatus)
}
