package redisconn

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"
)

// The breaker's counts. Asking for two probes keeps a Redis that is full from coming back for each key that expires.
const (
	FailuresToOpen = 3
	ProbesToClose  = 2
)

// ErrInconclusive marks a failure that says nothing about the server's health.
var ErrInconclusive = errors.New("the call was cut short")

// Server is one Redis: a single one, the master that Sentinel names, or a node of a Cluster. Each has a
// clock and a circuit breaker of its own, so its trouble reaches no other.
type Server struct {
	Client *redis.Client
	Clock  *Clock
	Logger *slog.Logger

	breaker *gobreaker.CircuitBreaker[struct{}]
	down    atomic.Bool
	// refusesWrites opens the breaker at once, or each call that happens not to write would reset it.
	refusesWrites atomic.Bool
}

func newServer(client *redis.Client, logger *slog.Logger) *Server {
	s := &Server{Client: client, Clock: NewClock(time.Now()), Logger: logger}
	s.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		// Only probes pass a breaker that is not closed, and they have their own interval.
		Timeout:     time.Nanosecond,
		MaxRequests: ProbesToClose,
		ReadyToTrip: func(counts gobreaker.Counts) bool {
			return counts.ConsecutiveFailures >= FailuresToOpen || s.refusesWrites.Load()
		},
		IsExcluded: func(err error) bool { return errors.Is(err, ErrInconclusive) },
	})
	return s
}

// Healthy is false from a failed call until a Probe ends the outage.
func (s *Server) Healthy() bool { return !s.down.Load() }

// TakesCalls is false while the breaker is open. It is left to Probe to find out whether the outage is
// over, so that no check waits for that.
func (s *Server) TakesCalls() bool { return s.breaker.State() == gobreaker.StateClosed }

// Call runs a call to the server, and learns from how it ends.
func (s *Server) Call(call func() error) error {
	_, err := s.breaker.Execute(func() (struct{}, error) {
		err := call()
		if err != nil && !errors.Is(err, ErrInconclusive) {
			s.refusesWrites.Store(redis.IsOOMError(err) || redis.IsReadOnlyError(err) || redis.IsNoReplicasError(err))
			if !s.down.Swap(true) {
				s.Logger.Error("Redis is not answering; this node counts on its own", "error", err)
			}
		}
		return struct{}{}, err
	})
	return err
}

// Probe is Call for a call that writes. Only that can end an outage, since a replica or a full Redis
// answers everything else.
func (s *Server) Probe(write func() error) {
	err := s.Call(func() error {
		if err := s.keepConnections(); err != nil {
			return err
		}
		return write()
	})
	if err == nil && s.TakesCalls() && s.down.Swap(false) {
		s.Logger.Info("Redis is answering again")
	}
}

// keepConnections has one connection ready for checks and one for probes. A handshake takes several round
// trips, which to a distant Redis do not fit in one call's timeout. Here each of them gets a whole one.
func (s *Server) keepConnections() error {
	const wanted = 2
	if s.Client.PoolStats().TotalConns >= wanted {
		return nil
	}
	for range wanted {
		connection := s.Client.Conn()
		defer connection.Close() // held until the other is open, and then put in the pool
		// Any reply will do, even a refusal.
		if err := connection.MGet(context.Background(), "hg1{").Err(); err != nil && !errors.As(err, new(redis.Error)) {
			return err
		}
	}
	return nil
}
