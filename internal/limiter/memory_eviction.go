package limiter

import (
	"cmp"
	"log/slog"
	"slices"
)

// share is how much a shard may keep however full the store is, so that one tenant's flood cannot
// switch off the limits of the others.
func (m *Memory) share() int { return int(m.maxEntries / memoryShards) }

func (s *shard) noteCrowding() {
	if crowded := len(s.entries) > s.store.share(); crowded != s.crowded.Load() {
		s.crowded.Store(crowded)
	}
}

// makeRoom is called for each entry added to a full store. It may drop two, to make up for the times
// when it could drop none.
func (s *shard) makeRoom(forQuota bool) {
	m := s.store
	if len(s.entries)+len(s.quotas) <= m.share() {
		return
	}
	for dropped := 0; dropped < 2 && m.entries.Load() > m.maxEntries; dropped++ {
		switch donor := s.donor(); {
		case donor == s:
			s.evict(s.entries)
		case donor != nil:
			donor.evictIfFree()
		case forQuota && m.quotas.Load() > m.maxEntries && len(s.quotas) > m.share():
			s.evict(s.quotas)
			m.evictedQuotas.Add(1)
		}
	}
}

// donor is a shard with something other than quotas to shed. A flood evicts its own first.
func (s *shard) donor() *shard {
	if s.crowded.Load() {
		return s
	}
	for i := range s.store.shards {
		if other := &s.store.shards[i]; other.crowded.Load() {
			return other
		}
	}
	return nil
}

// evictIfFree takes the lock itself. It does not wait for it, since its caller holds another shard's.
func (s *shard) evictIfFree() {
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if s.crowded.Load() {
		s.evict(s.entries)
	}
}

type candidate struct {
	id ID
	*lifetime
}

// evict takes a random sample and, of the tenant that has most of it, drops the entry nearest its end.
func (s *shard) evict(table map[ID]entry) {
	const sampleSize = 16
	sample, held := make([]candidate, 0, sampleSize), make(map[int64]int, 8)
	for id, e := range table {
		held[e.times().tenant]++
		if sample = append(sample, candidate{id, e.times()}); len(sample) == sampleSize {
			break
		}
	}
	victim := slices.MinFunc(sample, func(a, b candidate) int {
		return cmp.Or(held[b.tenant]-held[a.tenant], cmp.Compare(a.expires, b.expires))
	})
	s.remove(victim.id)
	s.store.evicted.Add(1)
}

// evictionLog is how many evictions have been logged.
type evictionLog struct {
	logger      *slog.Logger
	all, quotas uint64
}

func (m *Memory) reportEvictions() {
	logged := &m.evictions
	quotas, all := m.evictedQuotas.Load(), m.evicted.Load()
	if all == logged.all {
		return
	}
	logged.logger.Warn("the in-process store is full, and has dropped counters that were in use",
		"dropped", all-logged.all, "calendar_counters", quotas-logged.quotas, "cap", m.maxEntries)
	logged.all, logged.quotas = all, quotas
}
