// Package memstore keeps counters in the process. It is the embedded default, the fallback while Redis
// is down, and the store of a simulation.
package memstore

import (
	"cmp"
	"context"
	"log/slog"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	defaultMaxEntries = 2_000_000
	sweepInterval     = 10 * time.Second
	// maxShards lets a set of shards fit in one uint64.
	maxShards = 64
	// A shard is at least this large when the store is full, so that each holds a fair sample of the whole.
	minShardEntries = 4096
)

// Config sets up a Store. Its zero value is ready for use.
type Config struct {
	// Now defaults to the wall clock. With a clock of its own a Store starts no background work.
	Now func() time.Time
	// MaxEntries caps counters and tickets together; eviction.go says what is dropped past it.
	MaxEntries int
	// Logger hears of evictions, once a sweep at most.
	Logger *slog.Logger
}

// Store is a limiter.Store that never fails. Entries are spread over its shards by their own IDs, so
// the checks of one busy owner can run on every core.
type Store struct {
	now        func() time.Time
	maxEntries int64
	shards     []shard
	// entries counts everything, and durable the part of it that eviction spares longest.
	entries, durable atomic.Int64
	// unsaved says that something has changed since the last Save.
	unsaved   atomic.Bool
	evictions evictions
	loops     *background.Group
}

// New returns an empty store.
func New(config Config) *Store {
	s := &Store{now: config.Now, maxEntries: int64(cmp.Or(config.MaxEntries, defaultMaxEntries)), loops: background.NewGroup()}
	s.evictions.logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s.shards = make([]shard, min(max(s.maxEntries/minShardEntries, 1), maxShards))
	for i := range s.shards {
		s.shards[i].store = s
	}
	if s.now == nil {
		s.now = time.Now
		s.loops.Every(sweepInterval, func(context.Context) { s.sweep() })
	}
	return s
}

// step is one atomic operation: it holds the lock of every shard that it uses.
type step struct {
	*Store
	locked uint64
	now    int64
	// whose is copied into each entry that the step adds.
	whose whose
}

func (s *Store) shardOf(id limiter.ID) int { return int(id[0]) % len(s.shards) }

// begin locks the shards of the claims and records. Every step locks in the same order, so none can deadlock.
func (s *Store) begin(owner *limiter.Owner, claims []limiter.Claim, records ...limiter.ID) step {
	t := step{Store: s, whose: whose{tenant: int32(xxhash.Sum64String(owner.Tenant)), owner: owner.Digest()[0]}}
	for i := range claims {
		if t.locked |= 1 << s.shardOf(claims[i].Counter); claims[i].Rule.Credits {
			t.locked |= 1 << s.shardOf(claims[i].Other)
		}
	}
	for _, id := range records {
		t.locked |= 1 << s.shardOf(id)
	}
	for rest := t.locked; rest != 0; rest &= rest - 1 {
		s.shards[bits.TrailingZeros64(rest)].mu.Lock()
	}
	t.now = s.now().UnixMicro()
	return t
}

func (t *step) end() {
	for rest := t.locked; rest != 0; rest &= rest - 1 {
		t.shards[bits.TrailingZeros64(rest)].mu.Unlock()
	}
}

// Reset implements limiter.Store.
func (s *Store) Reset(_ context.Context, owner limiter.Owner, claims []limiter.Claim) error {
	t := s.begin(&owner, claims)
	defer t.end()
	for i := range claims {
		switch claim := &claims[i]; {
		case claim.Rule.Billed:
			t.changeBook(claim, func(book *algorithm.Book) { book.Restart(t.now) })
		case claim.Leaves():
			c := t.open(claim)
			c.Counter.(algorithm.Leaver).Leave()
			t.save(c)
		default:
			t.remove(claim.Counter)
		}
	}
	return nil
}

// Healthy implements limiter.Store.
func (s *Store) Healthy() bool { return true }

// Stats implements limiter.Store.
func (s *Store) Stats() limiter.Stats {
	return limiter.Stats{Entries: s.entries.Load(), Evicted: s.evictions.all.Load()}
}

// Close stops the sweeping of expired counters.
func (s *Store) Close() error {
	s.loops.Stop()
	return nil
}

func (s *Store) sweep() {
	for i := range s.shards {
		s.shards[i].sweep(s.now().UnixMicro())
	}
	s.evictions.report(s.maxEntries)
}
