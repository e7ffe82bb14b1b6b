package client

import (
	"context"
	"errors"
	"time"
)

// Amounts are what a reserved request uses in all. One left out stands as it was reserved.
type Amounts struct {
	Cost  *int64           `json:"cost,omitzero"`
	Units map[string]int64 `json:"units,omitzero"`
}

type ticketJSON struct {
	Ticket string `json:"ticket"`
}

type amountsJSON struct {
	ticketJSON
	Amounts
}

// Report is how a request went. Breakers go by Failed and Latency.
type Report struct {
	Amounts
	Failed bool `json:"failed,omitzero"`
	// Abandoned is for a request that never ran, or was given up. Breakers count it only if it had failed or was slow.
	Abandoned bool `json:"abandoned,omitzero"`
	// Latency is left out if it is zero, and the call then is not slow.
	Latency time.Duration `json:"-"`
}

type settlementJSON struct {
	ticketJSON
	Report
	LatencyMs float64 `json:"latency_ms,omitzero"`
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
// A breaker takes it for a success.
func (c *Client) Settle(ctx context.Context, ticket string, used Amounts) (bool, error) {
	return c.Report(ctx, ticket, Report{Amounts: used})
}

// Report is [Client.Settle] that also tells the ticket's breakers how the request went.
func (c *Client) Report(ctx context.Context, ticket string, report Report) (bool, error) {
	if ticket == "" {
		return false, nil
	}
	var answer settledJSON
	err := c.call(ctx, "/v1/settle", settlementJSON{ticketJSON{ticket}, report, float64(report.Latency) / float64(time.Millisecond)}, &answer)
	return answer.Settled, err
}

// Renew starts the life of a ticket's slots again, and returns its length. Once they have ended,
// the error is a [*Problem] with status 404.
func (c *Client) Renew(ctx context.Context, ticket string) (time.Duration, error) {
	var answer renewedJSON
	err := c.call(ctx, "/v1/renew", ticketJSON{ticket}, &answer)
	return milliseconds(answer.SlotTTLMs), err
}

var errNoTicket = noAnswer{errors.New("the reservation has no ticket to grow")}

// Grow is [Client.Renew] with new totals for a reservation, for a stream that outgrows its estimate.
// It ends as a check does. If the amounts do not fit, the decision is a rejection, the reservation stays
// as it was, and the slots are renewed all the same. An allowed decision has only Ticket and SlotTTL.
//
// In an outage the client fails open or closed. So it does for the empty ticket of a decision that failed open.
func (c *Client) Grow(ctx context.Context, ticket string, total Amounts) (Decision, error) {
	decision, err := c.askToGrow(ctx, ticket, total)
	if err != nil {
		decision, err = c.decideAlone(err, nil)
	}
	if err == nil {
		// However it ended, the ticket is still to be settled.
		decision.Ticket = ticket
	}
	return decision, err
}

func (c *Client) askToGrow(ctx context.Context, ticket string, total Amounts) (Decision, error) {
	if ticket == "" {
		return Decision{}, errNoTicket
	}
	r, err := c.post(ctx, "/v1/renew", amountsJSON{ticketJSON{ticket}, total}, maxBodySize)
	if err != nil {
		return Decision{}, err
	}
	if rejection, ok := r.decision(); ok {
		return rejection.Decision, nil
	}
	var answer struct {
		SlotTTLMs *int64 `json:"slot_ttl_ms"`
	}
	// Some other server's 200 must not allow anything.
	if r.decode(&answer) != nil || answer.SlotTTLMs == nil {
		return Decision{}, r.failure()
	}
	return Decision{Allowed: true, SlotTTL: milliseconds(*answer.SlotTTLMs)}, nil
}
