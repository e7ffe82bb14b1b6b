package limiter

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
)

const (
	memoryShards      = 256
	defaultMaxEntries = 2_000_000
	sweepInterval     = 10 * time.Second
)

// MemoryConfig sets up a Memory. Its zero value is ready for use.
type MemoryConfig struct {
	// Now defaults to the wall clock. With a clock of its own a Memory starts no background work.
	Now func() time.Time
	// MaxEntries caps counters and tickets together. Past it, those nearest their end are dropped,
	// calendar counters last.
	MaxEntries int
	// Logger hears of evictions, once a sweep at most.
	Logger *slog.Logger
}

// Memory is the in-process Store: the embedded default, the fallback when Redis is down, and the
// store of a simulation.
type Memory struct {
	now        func() time.Time
	maxEntries int64
	entries    atomic.Int64
	evicted    atomic.Uint64
	// quotas and evictedQuotas are the calendar counters' part of entries and evicted.
	quotas        atomic.Int64
	evictedQuotas atomic.Uint64
	evictions     evictionLog
	shards        [memoryShards]shard
	loops         *background.Group
}

// NewMemory returns an empty store.
func NewMemory(config MemoryConfig) *Memory {
	m := &Memory{now: config.Now, maxEntries: int64(cmp.Or(config.MaxEntries, defaultMaxEntries)), loops: background.NewGroup()}
	m.evictions.logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	for i := range m.shards {
		m.shards[i].store = m
	}
	if m.now == nil {
		m.now = time.Now
		m.loops.Every(sweepInterval, func(context.Context) { m.sweep() })
	}
	return m
}

// lock returns the scope's shard, locked and with its clock read.
func (m *Memory) lock(scope Scope) *shard {
	s := &m.shards[scope.digest[0]]
	s.mu.Lock()
	s.now, s.scope = m.now().UnixMicro(), scope
	return s
}

// Decide implements Store.
func (m *Memory) Decide(_ context.Context, checks ...*Check) error {
	for _, check := range checks {
		m.decide(check)
	}
	return nil
}

func (m *Memory) decide(check *Check) {
	s := m.lock(check.Scope)
	defer s.mu.Unlock()
	check.Result = s.check(check)
}

// Receipt implements Store.
func (m *Memory) Receipt(_ context.Context, ticket Ticket) (*Receipt, error) {
	s := m.lock(ticket.Scope)
	defer s.mu.Unlock()
	if held, ok := s.live(ticket.ID).(*ticketRecord); ok {
		return &held.Receipt, nil
	}
	return nil, nil
}

// Settle implements Store.
func (m *Memory) Settle(_ context.Context, ticket Ticket, corrections []Correction) (bool, error) {
	s := m.lock(ticket.Scope)
	defer s.mu.Unlock()
	return s.settle(ticket.ID, corrections), nil
}

// Renew implements Store.
func (m *Memory) Renew(_ context.Context, ticket Ticket, slots []Claim) (bool, error) {
	s := m.lock(ticket.Scope)
	defer s.mu.Unlock()
	return s.renew(ticket.ID, slots), nil
}

// Reset implements Store.
func (m *Memory) Reset(_ context.Context, scope Scope, counters []ID) error {
	s := m.lock(scope)
	defer s.mu.Unlock()
	for _, id := range counters {
		s.remove(id)
	}
	s.unsaved = true
	return nil
}

// Healthy implements Store.
func (m *Memory) Healthy() bool { return true }

// Close stops the sweeping of expired counters.
func (m *Memory) Close() error {
	m.loops.Stop()
	return nil
}

func (m *Memory) sweep() {
	for i := range m.shards {
		m.shards[i].sweep(m.now().UnixMicro())
	}
	m.reportEvictions()
}
