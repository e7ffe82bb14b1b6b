package limiter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"
)

const (
	failuresToOpen = 3
	// probesToClose keeps a Redis that is full from coming back for each key that expires.
	probesToClose = 2
)

// errInconclusive marks a failure that says nothing about the server's health.
var errInconclusive = errors.New("the call was cut short")

// redisShard is one master: a single Redis, the one that Sentinel names, or one of a Cluster's. It has a
// queue, a clock and a breaker of its own, so its trouble reaches no other.
type redisShard struct {
	config *RedisConfig
	stats  *callStats
	logger *slog.Logger
	// inCluster makes a redirection an answer about one slot. Elsewhere it means a wrong mode.
	inCluster bool

	client  *redis.Client
	clock   *redisClock
	batcher *batcher
	breaker *gobreaker.CircuitBreaker[struct{}]
	healthy atomic.Bool
	// refusesWrites opens the breaker at once, or each call that happens not to write would reset it.
	refusesWrites atomic.Bool
}

func (r *Redis) newShard(client *redis.Client) *redisShard {
	s := &redisShard{config: &r.config, stats: &r.stats, logger: r.config.Logger, client: client, clock: newRedisClock(time.Now())}
	s.healthy.Store(true)
	s.batcher = newBatcher(s.send)
	s.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		// Only probes pass a breaker that is not closed, and they have their own interval.
		Timeout:     time.Nanosecond,
		MaxRequests: probesToClose,
		ReadyToTrip: func(counts gobreaker.Counts) bool {
			return counts.ConsecutiveFailures >= failuresToOpen || s.refusesWrites.Load()
		},
		IsExcluded: func(err error) bool { return errors.Is(err, errInconclusive) },
	})
	return s
}

// send leaves it to probe to find out whether an outage is over, so that no check waits on that.
func (s *redisShard) send(jobs []*job) error {
	if s.breaker.State() != gobreaker.StateClosed {
		return ErrUnavailable
	}
	s.stats.sent(jobs)
	return s.guard(func() error { return s.run(jobs) })
}

// probeWith charges a counter of its own, since a replica or a full Redis still answers a PING. It
// reports false if the scope's slot is moving or has moved, which proves nothing.
func (s *redisShard) probeWith(scope Scope) (conclusive bool) {
	rule := Rule{Algorithm: FixedWindow, Limit: MaxAmount, Period: time.Second}
	check := &Check{Scope: scope, Claims: []Claim{{Counter: scope.ID(), Rule: rule, Cost: 1}}}
	j := &job{operations: []operation{check}, keys: 1}
	err := s.guard(func() error {
		if err := s.run([]*job{j}); err != nil || j.err == nil {
			return err
		}
		return errInconclusive
	})
	// Only a probe ends an outage: such a Redis also answers every call that happens not to write.
	if err == nil && s.breaker.State() == gobreaker.StateClosed && !s.healthy.Swap(true) {
		s.logger.Info("Redis is answering again")
	}
	return j.err == nil
}

func (s *redisShard) guard(call func() error) error {
	_, err := s.breaker.Execute(func() (struct{}, error) {
		err := call()
		if err != nil && !errors.Is(err, errInconclusive) {
			s.failed(err)
		}
		return struct{}{}, err
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

func (s *redisShard) failed(err error) {
	s.stats.failures.Add(1)
	s.refusesWrites.Store(redis.IsOOMError(err) || redis.IsReadOnlyError(err) || redis.IsNoReplicasError(err))
	if s.healthy.Swap(false) {
		s.logger.Error("Redis is not answering; this node counts on its own", "error", err)
	}
}

// run returns the server's failure. One that concerns a single slot is left in that slot's jobs.
func (s *redisShard) run(jobs []*job) error {
	deadline, answerBy := time.Now().Add(s.config.Timeout), jobs[0].answerBy
	hurried := !answerBy.IsZero() && answerBy.Before(deadline)
	if hurried {
		deadline = answerBy
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	err := s.runScripts(ctx, bySlot(jobs), deadline)
	if err != nil && hurried && (errors.Is(err, errLate) || !time.Now().Before(deadline)) {
		// The queue used up the time. If Redis is at fault, the next call has a whole timeout to show it.
		s.stats.failures.Add(1)
		return fmt.Errorf("%w: %w", errInconclusive, err)
	}
	return err
}
