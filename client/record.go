package client

import (
	"context"
	"fmt"
)

// Recorded is how the counters stand after [Client.Record].
type Recorded struct {
	Quota
	// Overage means that some of this usage was overage.
	Overage bool `json:"overage"`
	// Replayed means that the same IdempotencyKey had recorded it before. The figures are those of that time.
	Replayed bool `json:"replayed"`
}

type recordedJSON struct {
	quotaJSON
	Overage  bool `json:"overage"`
	Replayed bool `json:"replayed"`
}

// RecordRefused is usage that Headgate would not charge: the key is disabled, the check is denied, or a
// price comes to more than 10^12. Find it with [errors.As].
type RecordRefused struct{ Decision Decision }

func (e *RecordRefused) Error() string {
	return fmt.Sprintf("headgate: the usage was not recorded: %s", e.Decision.Reason)
}

// Record charges usage that has happened already, whatever the limits say.
//
// It never fails open: without an error, the usage is charged. Give the check an IdempotencyKey, and
// it is safe to send again for 24 hours.
func (c *Client) Record(ctx context.Context, usage Check) (Recorded, error) {
	r, err := c.postCheck(ctx, "/v1/record", usage)
	if err != nil {
		return Recorded{}, err
	}
	if refusal, ok := r.decision(); ok {
		return Recorded{}, &RecordRefused{refusal.Decision}
	}
	var answer recordedJSON
	// Some other server's 200 has no plan, and must not pass for a charge.
	if r.decode(&answer) != nil || answer.Plan == "" {
		return Recorded{}, r.failure()
	}
	return Recorded{Quota: answer.quota(), Overage: answer.Overage, Replayed: answer.Replayed}, nil
}
