package kafka

import (
	"net/netip"
	"time"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/wire"
)

// event is a record's value, as docs/operations/kafka.md describes it. Fields may be added, never changed.
type event struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Tenant string    `json:"tenant"`
	Key    string    `json:"key"`
	Owner  string    `json:"owner"`
	Plan   string    `json:"plan"`

	Allowed      bool         `json:"allowed"`
	Reason       quota.Reason `json:"reason,omitzero"`
	Rule         string       `json:"rule,omitzero"`
	WaitMs       int64        `json:"wait_ms,omitzero"`
	RetryAfterMs int64        `json:"retry_after_ms,omitzero"`
	Ticket       string       `json:"ticket,omitzero"`
	Degraded     bool         `json:"degraded,omitzero"`
	Count        int64        `json:"count,omitzero"`

	User     string               `json:"user,omitzero"`
	IP       netip.Addr           `json:"ip,omitzero"`
	Method   string               `json:"method,omitzero"`
	Endpoint string               `json:"endpoint,omitzero"`
	Attrs    map[string]wire.Text `json:"attrs,omitempty"`
	Cost     int64                `json:"cost"`
	Units    map[string]int64     `json:"units,omitempty"`
}

func encode(id string, o *quota.Outcome) ([]byte, error) {
	d, r := o.Decision, o.Request
	var count int64
	if o.Reported {
		count = o.Checks()
	}
	return wire.Encode(&event{
		ID: id, Time: o.At.UTC(), Tenant: o.TenantID, Key: o.KeyID, Owner: o.Owner, Plan: o.PlanName,
		Allowed: d.Allowed, Reason: d.Reason, Rule: d.Rule, WaitMs: d.WaitMs, RetryAfterMs: d.RetryAfterMs, Ticket: d.Ticket, Degraded: d.Degraded,
		User: r.User, IP: r.IP, Method: r.Method, Endpoint: r.Endpoint.Cased(), Attrs: r.Attrs, Cost: r.Cost, Units: r.Units, Count: count,
	})
}
