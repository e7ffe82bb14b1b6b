package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Subject selects the counters that [Client.Quota] reads. Every field is optional.
type Subject struct{ User, IP, Method, Endpoint string }

// Quota is how much of its plan a key's owner has used.
type Quota struct {
	Plan  string      `json:"plan"`
	Owner string      `json:"owner"`
	Rules []RuleQuota `json:"rules"`
	// Skipped names the rules that matched, but lacked a value for their by.
	Skipped []string `json:"skipped"`
	// Degraded means that these are one node's figures, because its Redis is down.
	Degraded bool `json:"degraded"`
}

// RuleQuota is one counter.
type RuleQuota struct {
	Name string `json:"name"`
	// Subject says whose it is, such as "user=42". It is empty for a rule with one counter.
	Subject   string    `json:"subject"`
	Unit      string    `json:"unit"`
	Limit     int64     `json:"limit"`
	Used      int64     `json:"used"`
	Remaining int64     `json:"remaining"`
	ResetsAt  time.Time `json:"resets_at"`
	Shadow    bool      `json:"shadow"`
	// Scope is "tenant" for a counter that all owners share, and otherwise empty.
	Scope string `json:"scope"`
	// By is what the rule counts by, such as "user,endpoint". It is no slice, so that == works on a RuleQuota.
	By string `json:"-"`
	// StartedAt is when a calendar's present cycle began, and otherwise zero.
	StartedAt time.Time `json:"started_at,omitzero"`
	// BannedUntil is when the subject's ban under this rule ends, and otherwise zero.
	BannedUntil time.Time    `json:"banned_until,omitzero"`
	State       BreakerState `json:"state,omitzero"`
	// Waiting is the length of a waiting room's queue. Used is then the visitors inside.
	Waiting int64 `json:"waiting,omitzero"`

	// The rest is zero for a rule with neither credits nor overage.

	// Included and Overage are parts of Used, and credits have met the rest.
	Included int64 `json:"included,omitzero"`
	Overage  int64 `json:"overage,omitzero"`
	// OverageLimit is how much Overage the rule allows in a cycle.
	OverageLimit int64 `json:"overage_limit,omitzero"`
	// Credits is the owner's balance. Remaining includes it.
	Credits int64 `json:"credits,omitzero"`
}

type quotaJSON struct {
	Quota
	Rules []ruleQuotaJSON `json:"rules"`
}

type ruleQuotaJSON struct {
	RuleQuota
	By []string `json:"by"`
}

func (j *quotaJSON) quota() Quota {
	q := j.Quota
	if j.Rules != nil {
		q.Rules = make([]RuleQuota, len(j.Rules))
	}
	for i := range j.Rules {
		q.Rules[i] = j.Rules[i].RuleQuota
		q.Rules[i].By = strings.Join(j.Rules[i].By, ",")
	}
	return q
}

// Quota reads counters, and charges nothing.
func (c *Client) Quota(ctx context.Context, of Subject) (Quota, error) {
	query := url.Values{"user": {of.User}, "ip": {of.IP}, "method": {of.Method}, "endpoint": {of.Endpoint}}.Encode()
	if len(query) > maxQuerySize {
		return Quota{}, tooLarge("a subject's user and endpoint must be at most 8 KiB, and its other values 1,024 bytes")
	}
	r, err := c.send(ctx, http.MethodGet, "/v1/quota?"+query, nil)
	if err != nil {
		return Quota{}, err
	}
	var answer quotaJSON
	err = r.decode(&answer)
	return answer.quota(), err
}
