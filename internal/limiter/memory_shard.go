package limiter

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// shard holds the entries of some scopes. Its methods need mu held, unless they say otherwise.
type shard struct {
	store *Memory
	mu    sync.Mutex
	// now and scope are those of the operation that holds mu.
	now   int64
	scope Scope
	// quotas has the calendar counters, and entries everything else, so that eviction need not search.
	entries, quotas map[ID]entry
	// unsaved says that something has changed since the shard was last written to a file.
	unsaved bool
	// crowded says that entries is above the shard's share of the cap. Other shards read it.
	crowded atomic.Bool
}

func (s *shard) table(quota bool) map[ID]entry {
	if quota {
		return s.quotas
	}
	return s.entries
}

// live returns an entry other than a calendar counter, or nil if there is none that still matters.
func (s *shard) live(id ID) entry { return s.liveIn(s.entries, id) }

func (s *shard) liveIn(table map[ID]entry, id ID) entry {
	found := table[id]
	if found != nil && found.times().expires <= s.now {
		s.remove(id)
		return nil
	}
	return found
}

// newLife starts the lifetime of an entry of the present scope.
func (s *shard) newLife(ttl time.Duration) lifetime {
	return lifetime{at: s.now, expires: s.now + ttl.Microseconds(), tenant: s.scope.tenantHash()}
}

// insert adds an entry that the shard does not have.
func (s *shard) insert(id ID, added entry, quota bool) {
	table := &s.entries
	if quota {
		table = &s.quotas
		s.store.quotas.Add(1)
	}
	if *table == nil {
		*table = map[ID]entry{}
	}
	if s.store.entries.Add(1) > s.store.maxEntries {
		s.makeRoom(quota)
	}
	(*table)[id], s.unsaved = added, true
	s.noteCrowding()
}

func (s *shard) remove(id ID) {
	if _, ok := s.entries[id]; ok {
		delete(s.entries, id)
		s.store.entries.Add(-1)
		s.noteCrowding()
	} else if _, ok := s.quotas[id]; ok {
		delete(s.quotas, id)
		s.store.entries.Add(-1)
		s.store.quotas.Add(-1)
	}
}

// sweep removes what has expired. It takes the lock itself, and lets go of it often, since checks are
// waiting for it.
func (s *shard) sweep(now int64) {
	const entriesPerTurn = 512
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := 0
	for _, table := range []*map[ID]entry{&s.entries, &s.quotas} {
		for id, candidate := range *table {
			if candidate.times().expires <= now {
				s.remove(id)
			}
			if seen++; seen%entriesPerTurn == 0 {
				s.mu.Unlock()
				runtime.Gosched()
				s.mu.Lock()
			}
		}
		if len(*table) == 0 {
			*table = nil // a map never shrinks
		}
	}
}
