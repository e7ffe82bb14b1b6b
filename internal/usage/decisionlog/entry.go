package decisionlog

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// These keep an entry under 5 KiB, and so bound a tenant's log in bytes.
const (
	maxEndpointSize = 1024
	maxMethodSize   = 32
	maxDetailsSize  = 2048
	// shortAttrSize is for the names and values of attrs that do not fit whole.
	shortAttrSize = 64
)

// Entry is one decision in the log.
type Entry struct {
	ID     string    `json:"id" validate:"required"`
	At     time.Time `json:"at" validate:"required" format:"date-time"`
	Result Result    `json:"result" validate:"required"`
	// Why it was rejected.
	Reason quota.Reason `json:"reason,omitzero"`
	// The API key's id.
	Key   string `json:"key" validate:"required"`
	Owner string `json:"owner" validate:"required"`
	Plan  string `json:"plan" validate:"required"`
	// The rule that the decision named or, for would_be_rejected, the first shadow rule that refused.
	Rule  string      `json:"rule,omitzero"`
	Check LoggedCheck `json:"check" validate:"required"`
	Figures
	// How many checks this entry stands for: 1 unless the log was sampling.
	StandsFor int64 `json:"stands_for" validate:"required" format:"int64"`
	// Some text of the check was cut short, left out, or had NUL or invalid UTF-8 replaced.
	Altered bool `json:"altered,omitzero"`
} // @name LoggedDecision

// LoggedCheck is a check as Headgate read it. Sent again, it names the same counters.
type LoggedCheck struct {
	User     string            `json:"user,omitzero"`
	IP       string            `json:"ip,omitzero"`
	Method   string            `json:"method,omitzero"`
	Endpoint string            `json:"endpoint,omitzero"`
	Attrs    map[string]string `json:"attrs,omitempty"`
	Cost     int64             `json:"cost" validate:"required" format:"int64"`
	Units    map[string]int64  `json:"units,omitempty"`
} // @name LoggedCheck

// Figures are those of the entry's rule, as in a Decision.
type Figures struct {
	Limit        *int64 `json:"limit,omitzero" format:"int64"`
	Remaining    *int64 `json:"remaining,omitzero" format:"int64"`
	ResetMs      *int64 `json:"reset_ms,omitzero" format:"int64"`
	RetryAfterMs int64  `json:"retry_after_ms,omitzero" format:"int64"`
	WaitMs       int64  `json:"wait_ms,omitzero" format:"int64"`
	Degraded     bool   `json:"degraded,omitzero"`
} // @name LoggedFigures

type decisionRow struct {
	TenantID, ID             string
	Result, Reason           string
	KeyID, Owner, Plan, Rule string
	EndUser, IP, Endpoint    string
	StandsFor                int64
	Details                  string
}

// details is the part of an entry that has no column.
type details struct {
	Check   LoggedCheck `json:"check"`
	Figures Figures     `json:"figures"`
	Altered bool        `json:"altered,omitzero"`
}

func newDecisionRow(o *quota.Outcome, result Result) decisionRow {
	decision, request := o.Decision, o.Request
	d := details{Check: LoggedCheck{Cost: request.Cost}, Altered: request.WasShortened(), Figures: Figures{
		Limit: decision.Limit, Remaining: decision.Remaining, ResetMs: decision.ResetMs,
		RetryAfterMs: decision.RetryAfterMs, WaitMs: decision.WaitMs, Degraded: decision.Degraded,
	}}
	row := decisionRow{
		TenantID: o.TenantID, Result: string(result), Reason: string(decision.Reason),
		KeyID: o.KeyID, Owner: o.Owner, Plan: o.PlanName, Rule: decision.Rule, IP: addressText(request.IP),
		EndUser: d.keep(request.User, plan.MaxValueSize), Endpoint: d.keep(request.Endpoint.String(), maxEndpointSize),
	}
	if result == WouldBeRejected {
		shadow := &decision.Rules[refusingShadow(decision)]
		row.Rule, d.Figures.Limit, d.Figures.Remaining, d.Figures.ResetMs = shadow.Name, &shadow.Limit, &shadow.Remaining, &shadow.ResetMs
	}
	d.Check.Method = d.keep(request.Method, maxMethodSize)
	// The column is in lower case, for filters. What a pattern captures from a path keeps its case.
	if sent := d.keep(request.Endpoint.AsSent(), maxEndpointSize); sent != row.Endpoint {
		d.Check.Endpoint = sent
	}
	row.Details = d.encodeWith(request)
	return row
}

func (d *details) keep(text string, limit int) string {
	kept := storable(text, limit)
	d.Altered = d.Altered || kept != text
	return kept
}

// encodeWith adds the attrs and units whole if they fit, else shortened, else not at all.
func (d *details) encodeWith(request *plan.Request) string {
	for _, limit := range []int{plan.MaxValueSize, shortAttrSize} {
		d.Check.Attrs, d.Check.Units = map[string]string{}, map[string]int64{}
		for name, value := range request.Attrs {
			d.Check.Attrs[d.keep(name, limit)] = d.keep(string(value), limit)
		}
		for name, amount := range request.Units {
			d.Check.Units[d.keep(name, limit)] = amount
		}
		if text := encode(d); len(text) <= maxDetailsSize {
			return text
		}
	}
	d.Check.Attrs, d.Check.Units, d.Altered = nil, nil, true
	return encode(d)
}

func encode(value any) string {
	text, _ := wire.Encode(value) // numbers and valid text cannot fail
	return string(text)
}

func (r *decisionRow) entry() (Entry, error) {
	var d details
	err := json.Unmarshal([]byte(r.Details), &d)
	d.Check.User, d.Check.IP, d.Check.Endpoint = r.EndUser, r.IP, cmp.Or(d.Check.Endpoint, r.Endpoint)
	return Entry{
		ID: r.ID, At: timeOf(r.ID), Result: Result(r.Result), Reason: quota.Reason(r.Reason),
		Key: r.KeyID, Owner: r.Owner, Plan: r.Plan, Rule: r.Rule,
		Check: d.Check, Figures: d.Figures, StandsFor: r.StandsFor, Altered: d.Altered,
	}, err
}
