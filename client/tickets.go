package client

import (
	"context"
	"time"
)

// Amounts are what a reserved request really used. One left out stands as it was reserved.
type Amounts struct {
	Cost  *int64           `json:"cost,omitzero"`
	Units map[string]int64 `json:"units,omitzero"`
}

type ticketJSON struct {
	Ticket string `json:"ticket"`
}

type settlementJSON struct {
	ticketJSON
	Amounts
}

type settledJSON struct {
	Settled bool `json:"settled"`
}

type renewedJSON struct {
	SlotTTLMs int64 `json:"slot_ttl_ms"`
}

// Reserve is [Client.Check] for an estimate, which [Client.Settle] corrects with the decision's Ticket.
func (c *Client) Reserve(ctx context.Context, check Check) (Decision, error) {
	check.Reserve = true
	return c.Check(ctx, check)
}

// Settle frees a ticket's slots and corrects its reservation. It reports false if there was nothing
// to do: the ticket had ended, or is empty, as that of a decision that failed open is.
func (c *Client) Settle(ctx context.Context, ticket string, used Amounts) (bool, error) {
	if ticket == "" {
		return false, nil
	}
	var answer settledJSON
	err := c.call(ctx, "/v1/settle", settlementJSON{ticketJSON{ticket}, used}, &answer)
	return answer.Settled, err
}

// Renew starts the life of a ticket's slots again, and returns its length. Once they have ended,
// the error is a [*Problem] with status 404.
func (c *Client) Renew(ctx context.Context, ticket string) (time.Duration, error) {
	var answer renewedJSON
	err := c.call(ctx, "/v1/renew", ticketJSON{ticket}, &answer)
	return milliseconds(answer.SlotTTLMs), err
}
