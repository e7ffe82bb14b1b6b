package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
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

func (c Check) encode(limit int) (json.RawMessage, error) {
	if err := c.validateText(); err != nil {
		return nil, err
	}
	body := checkJSON{Check: c}
	if c.MaxWait != nil {
		body.MaxWait = fmt.Sprintf("%dms", c.MaxWait.Milliseconds())
	}
	return encode(&body, "a check", limit)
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
	decision, err := c.ask(ctx, &check)
	if err != nil {
		return c.decideAlone(err, &check)
	}
	return decision.Decision, nil
}

func (c *Client) ask(ctx context.Context, check *Check) (verdict, error) {
	body, err := check.encode(maxBodySize)
	switch {
	case err != nil:
		return verdict{}, err
	case c.shortcuts != nil:
		return c.shortcuts.ask(ctx, c, check, body)
	}
	return c.askAlone(ctx, body)
}

func (c *Client) askAlone(ctx context.Context, body json.RawMessage) (verdict, error) {
	r, err := c.send(ctx, http.MethodPost, "/v1/check", body)
	if err != nil {
		return verdict{}, err
	}
	if decision, ok := r.decision(); ok {
		return decision, nil
	}
	return verdict{}, r.failure()
}

func (c *Client) postCheck(ctx context.Context, path string, check Check) (reply, error) {
	body, err := check.encode(maxBodySize)
	if err != nil {
		return reply{}, err
	}
	return c.send(ctx, http.MethodPost, path, body)
}

// decideAlone applies the client's choice in an outage, and returns any other error as it is.
// check is nil for a request that has been counted already.
func (c *Client) decideAlone(err error, check *Check) (Decision, error) {
	if !isOutage(err) {
		return Decision{}, err
	}
	if c.onFailure != nil {
		c.onFailure(err)
	}
	decision := Decision{Allowed: true}
	if c.failClosed {
		decision = Decision{Reason: Undecided}
	} else if c.local != nil && check != nil {
		decision = c.local.decide(check)
	}
	decision.Failure = err
	return decision, nil
}
