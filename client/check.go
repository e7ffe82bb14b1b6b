package client

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"
)

// Check asks whether one request may go ahead. Every field is optional.
type Check struct {
	User string `json:"user,omitzero"`
	// IP is one address, with or without a port.
	IP     string `json:"ip,omitzero"`
	Method string `json:"method,omitzero"`
	// Endpoint is an escaped path, a URL or a plain name.
	Endpoint string            `json:"endpoint,omitzero"`
	Attrs    map[string]string `json:"attrs,omitzero"`
	// Cost is 1 if nil. new(int64(0)) asks whether 1 would pass, and charges nothing.
	Cost *int64 `json:"cost,omitzero"`
	// Units are the amounts for rules that have a unit.
	Units map[string]int64 `json:"units,omitzero"`
	// MaxWait lowers the rules' own max_wait. Zero declines to queue.
	MaxWait *time.Duration `json:"-"`
	// DryRun decides, but charges and counts nothing.
	DryRun bool `json:"dry_run,omitzero"`
	// Reserve asks for a ticket, with which [Client.Settle] corrects the amounts.
	Reserve bool `json:"reserve,omitzero"`
	// IdempotencyKey makes the same check, sent again within 60 s, free of charge.
	// For [Client.Record] it holds for 24 hours.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

type checkJSON struct {
	Check
	MaxWait string `json:"max_wait,omitzero"`
}

func (c Check) toJSON() (checkJSON, error) {
	body := checkJSON{Check: c}
	if c.MaxWait != nil {
		body.MaxWait = fmt.Sprintf("%dms", c.MaxWait.Milliseconds())
	}
	return body, c.validateText()
}

// validateText refuses what encoding/json would alter silently, putting two subjects on one counter.
func (c Check) validateText() error {
	fields := [][2]string{{"user", c.User}, {"method", c.Method}, {"endpoint", c.Endpoint}, {"idempotency_key", c.IdempotencyKey}}
	for name, value := range c.Attrs {
		fields = append(fields, [2]string{"attrs", name}, [2]string{"attrs", value})
	}
	for _, field := range fields {
		if !utf8.ValidString(field[1]) {
			return invalid(field[0] + " must be valid UTF-8")
		}
	}
	return nil
}

// Check decides and charges one request. If the decision has a Wait, the caller must sit it out;
// [Client.Wait] does so.
func (c *Client) Check(ctx context.Context, check Check) (Decision, error) {
	decision, err := c.ask(ctx, check)
	if err != nil {
		return c.decideAlone(err)
	}
	return decision, nil
}

func (c *Client) ask(ctx context.Context, check Check) (Decision, error) {
	r, err := c.postCheck(ctx, "/v1/check", check)
	if err != nil {
		return Decision{}, err
	}
	if decision, ok := r.decision(); ok {
		return decision, nil
	}
	return Decision{}, r.failure()
}

func (c *Client) postCheck(ctx context.Context, path string, check Check) (reply, error) {
	body, err := check.toJSON()
	if err != nil {
		return reply{}, err
	}
	return c.post(ctx, path, body, maxBodySize)
}

// decideAlone fails open or closed in an outage, and returns any other error as it is.
func (c *Client) decideAlone(err error) (Decision, error) {
	switch {
	case !isOutage(err):
		return Decision{}, err
	case c.failClosed:
		return Decision{Reason: Undecided, Failure: err}, nil
	}
	return Decision{Allowed: true, Failure: err}, nil
}
