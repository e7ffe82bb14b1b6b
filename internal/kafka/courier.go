package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/quota"
)

const (
	// A check has a fraction of a second, so the client's own pauses, of 250 ms to 5 s, would fail it.
	courierBackoff     = 50 * time.Millisecond
	courierMetadataAge = 100 * time.Millisecond
	// warmInterval is how soon a connection that has ended is opened again.
	warmInterval = 10 * time.Second
	idleTimeout  = 5 * time.Minute
)

// Courier is a quota.Courier. It has a client of its own, so its records never wait behind a Stream's backlog.
type Courier struct {
	client *kgo.Client
	loops  *background.Group
}

// OpenCourier does not wait for the brokers. Its caller must have no more than most records under way.
func OpenCourier(config Config, most int) (*Courier, error) {
	client, err := config.newClient(
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0), kgo.ConnIdleTimeout(idleTimeout),
		// The client counts a record for a moment after it has reported on it.
		kgo.MaxBufferedRecords(2*most),
		// Without this, the record of a refused check would be sent again until a broker had it.
		kgo.AllowIdempotentProduceCancellation(),
		kgo.RetryBackoffFn(func(int) time.Duration { return courierBackoff }), kgo.MetadataMinAge(courierMetadataAge),
	)
	if err != nil {
		return nil, err
	}
	c := &Courier{client: client, loops: background.NewGroup()}
	c.loops.NowAndEvery(warmInterval, c.warm)
	return c, nil
}

// warm spares a check the time that connecting and logging in take. A Stream reports brokers that are down.
func (c *Courier) warm(ctx context.Context) {
	if _, _, err := c.client.ProducerID(ctx); err == nil {
		_ = c.client.EnsureProduceConnectionIsOpen(ctx, -1)
	}
}

// Send implements quota.Courier. A record that has not left when ctx ends is dropped.
func (c *Courier) Send(ctx context.Context, id string, outcome *quota.Outcome, done func(error)) {
	value, err := encode(id, outcome)
	if err != nil {
		done(err)
		return
	}
	c.client.TryProduce(ctx, &kgo.Record{Key: []byte(outcome.Owner), Value: value}, func(_ *kgo.Record, err error) { done(err) })
}

// Close drops what is left, since no check waits for it any more.
func (c *Courier) Close() error {
	c.client.Close()
	c.loops.Stop()
	return nil
}
