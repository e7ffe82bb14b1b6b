package limiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"
)

const (
	defaultRedisTimeout = 100 * time.Millisecond
	probeInterval       = 250 * time.Millisecond
	failuresToOpen      = 3
)

var errLate = errors.New("the call reached Redis after its deadline")

// RedisConfig sets up a Redis store.
type RedisConfig struct {
	URL  string
	Mode string
	// Timeout is how long a call may take before it counts as failed.
	Timeout time.Duration
	Logger  *slog.Logger
	// Now replaces Redis's clock in the arithmetic, for replaying timelines.
	Now func() time.Time
}

// Redis is the Store that nodes share. Any failure to reach it is ErrUnavailable.
type Redis struct {
	config  RedisConfig
	client  *redis.Client
	clock   *redisClock
	batcher *batcher
	breaker *gobreaker.CircuitBreaker[struct{}]
	healthy atomic.Bool
	stats   callStats
	stop    context.CancelFunc
	watcher sync.WaitGroup
}

// OpenRedis fails only for a wrong setting. If Redis is down, the store starts unhealthy.
func OpenRedis(config RedisConfig) (*Redis, error) {
	r, err := newRedis(config)
	if err != nil {
		return nil, err
	}
	r.probe()
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	r.watcher.Go(func() { every(ctx, probeInterval, r.probe) })
	return r, nil
}

func newRedis(config RedisConfig) (*Redis, error) {
	config.Timeout = cmp.Or(config.Timeout, defaultRedisTimeout)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	client, err := connect(config.URL, config.Mode, config.Timeout)
	if err != nil {
		return nil, err
	}
	r := &Redis{config: config, client: client, clock: newRedisClock(time.Now()), stop: func() {}}
	r.healthy.Store(true)
	r.batcher = newBatcher(r.send)
	r.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     probeInterval,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToOpen },
	})
	return r, nil
}

// Decide implements Store. After an error, the checks from some point on are undecided.
func (r *Redis) Decide(_ context.Context, checks ...*Check) error {
	for len(checks) > 0 {
		j := &job{queue: checks[0].Scope.queue}
		for ; len(checks) > 0 && j.keys < maxJobKeys; checks = checks[1:] {
			j.operations, j.keys = append(j.operations, checks[0]), j.keys+checks[0].keys()
		}
		if err := r.batcher.do(j); err != nil {
			return err
		}
	}
	return nil
}

// Receipt implements Store.
func (r *Redis) Receipt(_ context.Context, ticket Ticket) (*Receipt, error) {
	op := &receiptOperation{ticket: ticket}
	err := r.do(ticket.Scope, op, 1)
	return op.receipt, err
}

// Settle implements Store.
func (r *Redis) Settle(_ context.Context, ticket Ticket, corrections []Correction) (bool, error) {
	op := &ticketOperation{code: opSettle, ticket: ticket, corrections: corrections}
	err := r.do(ticket.Scope, op, 1+len(corrections))
	return op.done, err
}

// Renew implements Store.
func (r *Redis) Renew(_ context.Context, ticket Ticket, slots []Claim) (bool, error) {
	op := &ticketOperation{code: opRenew, ticket: ticket}
	for _, claim := range slots {
		op.corrections = append(op.corrections, Correction{Claim: claim})
	}
	err := r.do(ticket.Scope, op, 1+len(slots))
	return op.done, err
}

// Reset implements Store.
func (r *Redis) Reset(_ context.Context, scope Scope, counters []ID) error {
	return r.do(scope, &resetOperation{scope, counters}, 1+len(counters))
}

// Healthy implements Store.
func (r *Redis) Healthy() bool { return r.healthy.Load() }

// Close implements Store.
func (r *Redis) Close() error {
	r.stop()
	r.watcher.Wait()
	return r.client.Close()
}

func (r *Redis) do(scope Scope, op operation, keys int) error {
	return r.batcher.do(&job{queue: scope.queue, operations: []operation{op}, keys: keys})
}

// send leaves it to probe to find out whether an outage is over, so that no check waits on that.
func (r *Redis) send(jobs []*job) error {
	if r.breaker.State() != gobreaker.StateClosed {
		return ErrUnavailable
	}
	r.stats.sent(jobs)
	return r.runGuarded(jobs)
}

// probe charges a counter of its own, since a replica or a full Redis still answers a PING.
func (r *Redis) probe() {
	scope := NewScope("", "probe")
	rule := Rule{Algorithm: FixedWindow, Limit: MaxAmount, Period: time.Second}
	check := &Check{Scope: scope, Claims: []Claim{{Counter: scope.ID(), Rule: rule, Cost: 1}}}
	// Only a probe ends an outage: such a Redis also answers every call that happens not to write.
	if r.runGuarded([]*job{{operations: []operation{check}, keys: 1}}) == nil && !r.healthy.Swap(true) {
		r.config.Logger.Info("Redis is answering again")
	}
}

func (r *Redis) runGuarded(jobs []*job) error {
	_, err := r.breaker.Execute(func() (struct{}, error) {
		err := r.run(jobs)
		if err != nil {
			r.failed(err)
		}
		return struct{}{}, err
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

func (r *Redis) failed(err error) {
	r.stats.failures.Add(1)
	if r.healthy.Swap(false) {
		r.config.Logger.Error("Redis is not answering; this node counts on its own", "error", err)
	}
}

func (r *Redis) run(jobs []*job) error {
	deadline := time.Now().Add(r.config.Timeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	answer, err := r.runScript(ctx, jobs, deadline)
	if errors.Is(err, errLate) {
		// We are still waiting, so it was our idea of Redis's clock that was wrong. The script did
		// nothing, and its reply has put the clock right.
		answer, err = r.runScript(ctx, jobs, deadline)
	}
	if err != nil {
		return err
	}
	for _, j := range jobs {
		for _, op := range j.operations {
			op.decode(answer)
		}
	}
	return answer.err
}

func (r *Redis) runScript(ctx context.Context, jobs []*job, deadline time.Time) (*reply, error) {
	sent := time.Now()
	now, fixedNow := r.clock.at(sent), int64(0)
	if r.config.Now != nil {
		now = r.config.Now()
		fixedNow = now.UnixMicro()
	}
	c := newCall(now, jobs)
	parts, err := script.Run(ctx, r.client, c.keys, c.arguments(fixedNow, r.clock.at(deadline).UnixMicro())...).StringSlice()
	if err != nil {
		return nil, err
	}
	answer := newReply(parts)
	redisNow, inTime := answer.number(), answer.number()
	if answer.err != nil {
		return nil, answer.err
	}
	r.clock.observe(redisNow, sent, time.Now())
	if inTime == 0 {
		return nil, errLate
	}
	return answer, nil
}
