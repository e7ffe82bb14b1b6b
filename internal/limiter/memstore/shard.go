package memstore

import (
	"runtime"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

type table map[limiter.ID]entry

// shard is the entries under one lock. Its methods need mu held, unless they say otherwise.
type shard struct {
	store *Store
	mu    sync.Mutex
	// Durable counters have a table of their own, so that eviction need not search past them.
	ordinary, durable table
	held              map[int32]holdings
	// Keeps two locks out of one cache line.
	_ [24]byte
}

// holdings counts one tenant's entries in a shard.
type holdings struct{ all, durable int }

func (s *shard) tableOf(kind algorithm.Kind) *table {
	if kind.Traits().Durable {
		return &s.durable
	}
	return &s.ordinary
}

// insert adds an entry that the shard does not have.
func (s *shard) insert(id limiter.ID, added entry) {
	entries := s.tableOf(added.kind)
	if *entries == nil {
		*entries = table{}
	}
	if s.held == nil {
		s.held = map[int32]holdings{}
	}
	s.count(added, 1)
	s.makeRoom()
	(*entries)[id] = added
}

func (s *shard) remove(id limiter.ID) {
	for _, entries := range [...]table{s.ordinary, s.durable} {
		if removed, ok := entries[id]; ok {
			delete(entries, id)
			s.count(removed, -1)
		}
	}
}

func (s *shard) count(e entry, change int) {
	held := s.held[e.tenant]
	if s.store.entries.Add(int64(change)); e.kind.Traits().Durable {
		s.store.durable.Add(int64(change))
		held.durable += change
	}
	if held.all += change; held.all == 0 {
		delete(s.held, e.tenant)
	} else {
		s.held[e.tenant] = held
	}
}

// sweep removes what has expired. It takes the lock itself, and lets go of it often, since checks are
// waiting for it.
func (s *shard) sweep(now int64) {
	const entriesPerTurn = 512
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := 0
	for _, entries := range []*table{&s.ordinary, &s.durable} {
		for id, e := range *entries {
			if e.Times().Expires <= now {
				s.remove(id)
			}
			if seen++; seen%entriesPerTurn == 0 {
				s.mu.Unlock()
				runtime.Gosched()
				s.mu.Lock()
			}
		}
		if len(*entries) == 0 {
			*entries = nil // a map never shrinks
		}
	}
}

// live returns an entry of the given kind, or nil if there is none that still matters.
func (t *step) live(id limiter.ID, kind algorithm.Kind) algorithm.Saved {
	s := &t.shards[t.shardOf(id)]
	found := (*s.tableOf(kind))[id].Saved
	if found != nil && found.Times().Expires <= t.now {
		s.remove(id)
		return nil
	}
	return found
}

// put adds an entry, in place of any with its ID.
func (t *step) put(id limiter.ID, kind algorithm.Kind, saved algorithm.Saved) {
	t.remove(id)
	t.shards[t.shardOf(id)].insert(id, entry{saved, t.whose, kind})
}

func (t *step) remove(id limiter.ID) {
	t.shards[t.shardOf(id)].remove(id)
	t.changed()
}

// changed reads before it writes, so that the cores do not fight over the flag.
func (t *step) changed() {
	if !t.unsaved.Load() {
		t.unsaved.Store(true)
	}
}

func (t *step) lifeOf(ttl time.Duration) algorithm.Lifetime {
	return algorithm.Lifetime{At: t.now, Expires: t.now + ttl.Microseconds()}
}
