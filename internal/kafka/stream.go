// Package kafka sends decisions to a topic. A Stream drops what it cannot send rather than slow a check, and a Courier
// carries the records that a check waits for.
package kafka

import (
	"context"
	"crypto/tls"
	"hash/maphash"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	// Decisions wait in one of several queues, called lanes. A tenant always uses the same one, which keeps its
	// decisions in order, and keeps its flood away from the tenants of other lanes.
	lanes    = 8
	laneSize = 4096

	maxBufferedRecords = 100_000
	maxBufferedBytes   = 32 << 20
	deliveryTimeout    = 2 * time.Minute
	flushTimeout       = 5 * time.Second
	reportInterval     = 10 * time.Second
)

// Config sets up a Stream or a Courier.
type Config struct {
	Brokers []string
	Topic   string
	// Allowed and Rejected say which decisions a Stream sends.
	Allowed, Rejected bool
	Compression       kgo.CompressionCodec
	// TLS and SASL may be nil.
	TLS    *tls.Config
	SASL   sasl.Mechanism
	Logger *slog.Logger
}

func (c *Config) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options, kgo.SeedBrokers(c.Brokers...), kgo.ClientID("headgate"), kgo.DefaultProduceTopic(c.Topic), kgo.DialTLSConfig(c.TLS),
		kgo.ProducerBatchCompression(c.Compression))
	if c.SASL != nil {
		options = append(options, kgo.SASL(c.SASL))
	}
	return kgo.NewClient(options...)
}

// Stream is a quota.Listener.
type Stream struct {
	config  Config
	client  *kgo.Client
	seed    maphash.Seed
	lanes   [lanes]chan *quota.Outcome
	loops   *background.Group
	dropped atomic.Uint64
	// cause is why a record was last dropped, until that has been logged.
	cause atomic.Pointer[error]
}

// Open does not wait for the brokers, so a node starts while they are down.
func Open(config Config) (*Stream, error) {
	client, err := config.newClient(kgo.MaxBufferedRecords(maxBufferedRecords), kgo.MaxBufferedBytes(maxBufferedBytes), kgo.RecordDeliveryTimeout(deliveryTimeout))
	if err != nil {
		return nil, err
	}
	s := &Stream{config: config, client: client, seed: maphash.MakeSeed(), loops: background.NewGroup()}
	for i := range s.lanes {
		s.lanes[i] = make(chan *quota.Outcome, laneSize)
		s.loops.Go(func(ctx context.Context) { s.drain(ctx, s.lanes[i]) })
	}
	s.loops.Go(s.checkBrokers)
	s.loops.Every(reportInterval, s.reportDrops)
	return s, nil
}

// Decided implements quota.Listener.
func (s *Stream) Decided(outcome *quota.Outcome) {
	if allowed := outcome.Decision.Allowed; outcome.HandedOff || allowed && !s.config.Allowed || !allowed && !s.config.Rejected {
		return
	}
	select {
	case s.lanes[maphash.String(s.seed, outcome.TenantID)%lanes] <- outcome:
	default:
		s.sent(nil, kgo.ErrMaxBuffered)
	}
}

// Spent implements quota.LeaseListener.
func (s *Stream) Spent(outcome *quota.Outcome) { s.Decided(outcome) }

// Settled implements quota.Listener.
func (*Stream) Settled(*quota.Adjustment) {}

// Dropped counts the decisions that will never reach the topic.
func (s *Stream) Dropped() uint64 { return s.dropped.Load() }

// Close gives the brokers a few seconds to take what is buffered.
func (s *Stream) Close() error {
	s.loops.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if s.client.Flush(ctx) != nil {
		s.config.Logger.Warn("stopping with decisions not sent to Kafka", "decisions", s.client.BufferedProduceRecords())
	}
	s.client.Close()
	return nil
}

func (s *Stream) drain(ctx context.Context, lane chan *quota.Outcome) {
	for ctx.Err() == nil || len(lane) > 0 {
		select {
		case outcome := <-lane:
			s.produce(outcome)
		case <-ctx.Done():
		}
	}
}

func (s *Stream) produce(outcome *quota.Outcome) {
	value, err := encode(secret.NewID("dec"), outcome)
	if err != nil {
		s.sent(nil, err)
		return
	}
	// A context stays with its buffered record, and would cancel it.
	s.client.TryProduce(context.Background(), &kgo.Record{Key: []byte(outcome.Owner), Value: value}, s.sent)
}

// sent must not block: the client runs its callbacks one at a time.
func (s *Stream) sent(_ *kgo.Record, err error) {
	if err != nil {
		s.dropped.Add(1)
		s.cause.Store(new(err))
	}
}

// checkBrokers reports a wrong address or password at once, not when the first record times out.
func (s *Stream) checkBrokers(ctx context.Context) {
	if err := s.client.Ping(ctx); err != nil && ctx.Err() == nil {
		s.config.Logger.Error("Kafka is not answering; decisions are buffered", "setting", "HEADGATE_KAFKA_BROKERS", "error", err)
	}
}

func (s *Stream) reportDrops(context.Context) {
	if cause := s.cause.Swap(nil); cause != nil {
		s.config.Logger.Error("decisions for Kafka were dropped", "total", s.Dropped(), "error", *cause)
	}
}
