package limiter

import (
	"runtime"
	"sync"
)

// shard holds the entries of some scopes. Its methods, sweep aside, need mu held.
type shard struct {
	store   *Memory
	mu      sync.Mutex
	now     int64
	entries map[ID]entry
}

// live returns the entry, or nil if there is none that still matters.
func (s *shard) live(id ID) entry {
	found := s.entries[id]
	if found != nil && found.times().expires <= s.now {
		s.remove(id)
		return nil
	}
	return found
}

// insert adds an entry that live did not find.
func (s *shard) insert(id ID, added entry) {
	if s.entries == nil {
		s.entries = map[ID]entry{}
	}
	// Only a shard with more than its share pays for a full store, so a flood evicts its own.
	if s.store.entries.Add(1) > s.store.maxEntries && int64(len(s.entries)) > s.store.maxEntries/memoryShards {
		s.evict()
	}
	s.entries[id] = added
}

func (s *shard) remove(id ID) {
	if _, ok := s.entries[id]; ok {
		delete(s.entries, id)
		s.store.entries.Add(-1)
	}
}

// evict drops the entry nearest its end in a random sample, which spares long quotas.
func (s *shard) evict() {
	const sampleSize = 16
	var victim ID
	var soonest, seen int64
	for id, candidate := range s.entries {
		if expires := candidate.times().expires; seen == 0 || expires < soonest {
			victim, soonest = id, expires
		}
		if seen++; seen == sampleSize {
			break
		}
	}
	s.remove(victim)
	s.store.evicted.Add(1)
}

// sweep removes what has expired. It lets go of the lock often, since checks are waiting for it.
func (s *shard) sweep(now int64) {
	const entriesPerTurn = 512
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := 0
	for id, candidate := range s.entries {
		if candidate.times().expires <= now {
			s.remove(id)
		}
		if seen++; seen%entriesPerTurn == 0 {
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		}
	}
	if len(s.entries) == 0 {
		s.entries = nil // a map never shrinks
	}
}
