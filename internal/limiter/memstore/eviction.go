package memstore

import (
	"cmp"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// makeRoom is called for each entry that is added. Only a tenant with more than an equal share of the
// shard loses anything, so one tenant's flood cannot switch off the limits of another. Durable counters
// go only if they fill the store by themselves, but they leave their tenant a quarter of its share for other
// entries, or they would switch off its rate limits. The price is that a full store can hold up to twice its
// cap. Two entries may go for one, to make up for the times when none could.
func (s *shard) makeRoom() {
	store := s.store
	for tries := 0; tries < 2 && store.entries.Load() > store.maxEntries; tries++ {
		if !s.evictFrom(s.ordinary) && store.durable.Load() > store.maxEntries && s.evictFrom(s.durable) {
			store.evictions.durable.Add(1)
		}
	}
}

// evictFrom looks at a random sample. Of the tenant that is furthest over its share, it picks the owner with most in the
// sample, and drops that owner's entry which is nearest its end.
func (s *shard) evictFrom(entries table) bool {
	type candidate struct {
		entry
		id limiter.ID
	}
	const sampleSize = 16
	sample, ofOwner := make([]candidate, 0, sampleSize), [256]int8{}
	for id, e := range entries {
		ofOwner[e.owner]++
		if sample = append(sample, candidate{e, id}); len(sample) == sampleSize {
			break
		}
	}
	if len(sample) == 0 {
		return false
	}
	share := int(s.store.maxEntries) / len(s.store.shards) / len(s.held)
	excess := func(c candidate) int {
		held := s.held[c.tenant]
		if c.kind.Traits().Durable {
			return held.all - share
		}
		return min(held.all-share, held.all-held.durable-share/4)
	}
	victim := slices.MaxFunc(sample, func(a, b candidate) int {
		return cmp.Or(excess(a)-excess(b), int(ofOwner[a.owner]-ofOwner[b.owner]), cmp.Compare(b.Times().Expires, a.Times().Expires))
	})
	if excess(victim) <= 0 {
		return false
	}
	s.remove(victim.id)
	s.store.evictions.all.Add(1)
	return true
}

// evictions counts the entries that were dropped for room.
type evictions struct {
	all, durable             atomic.Uint64
	loggedAll, loggedDurable uint64
	logger                   *slog.Logger
}

func (e *evictions) report(maxEntries int64) {
	durable, all := e.durable.Load(), e.all.Load()
	if all > e.loggedAll {
		e.logger.Warn("the in-process store is full, and has dropped counters that were in use",
			"dropped", all-e.loggedAll, "calendar_counters", durable-e.loggedDurable, "cap", maxEntries)
		e.loggedAll, e.loggedDurable = all, durable
	}
}
