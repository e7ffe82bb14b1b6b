package usage

import (
	"slices"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// idleDrains is how many flushes a meter outlives its last check by.
const idleDrains = 30

// meters holds the counts since the last flush.
type meters struct{ stripes [detailShards]stripe }

// stripe has the meters of one shard's keys.
type stripe struct {
	sync.Mutex
	meters map[catalog.Holder]*meter
	// Keeps two locks out of one cache line.
	_ [48]byte
}

type meter struct {
	source  source
	buckets []bucket
	idle    int
}

type bucket struct {
	startsAt int64
	lines    lines
}

func (m *meters) lock(keyID string) *stripe {
	s := &m.stripes[shardOf(keyID)]
	s.Lock()
	return s
}

func (s *stripe) linesOf(holder *catalog.Holder, at time.Time) *lines {
	m := s.meters[*holder]
	if m == nil {
		if s.meters == nil {
			s.meters = map[catalog.Holder]*meter{}
		}
		m = &meter{source: sourceOf(holder)}
		s.meters[*holder] = m
	}
	return m.linesAt(floor(at.Unix(), fineWidth))
}

func (m *meter) linesAt(startsAt int64) *lines {
	for i := range m.buckets {
		if m.buckets[i].startsAt == startsAt {
			return &m.buckets[i].lines
		}
	}
	// Growing into spare capacity finds the lines of a drained bucket, to use again.
	m.buckets = slices.Grow(m.buckets, 1)[:len(m.buckets)+1]
	added := &m.buckets[len(m.buckets)-1]
	added.startsAt, added.lines = startsAt, added.lines[:0]
	return &added.lines
}

// harvest is the counts of one flush.
type harvest struct {
	summaries, details []block
	checks             int64
}

func (m *meters) drain() (h harvest) {
	summaries, details := map[place]sums{}, map[place]*blockWriter{}
	for shard := range m.stripes {
		m.stripes[shard].drain(func(tenantID string, from source, b *bucket) {
			h.checks += b.lines.checks()
			at := place{TenantID: tenantID, Width: fineWidth, Shard: shard, StartsAt: b.startsAt}
			obtain(details, at, newBlockWriter).entry(from, b.lines)
			at.Shard = summaryShard
			obtain(summaries, at, func() sums { return sums{} }).add(source{plan: from.plan}, b.lines)
		})
	}
	for at, sum := range summaries {
		h.summaries = append(h.summaries, block{at, sum.pack()})
	}
	for at, w := range details {
		h.details = append(h.details, block{at, w.data})
	}
	return h
}

func (s *stripe) drain(take func(tenantID string, from source, b *bucket)) {
	s.Lock()
	defer s.Unlock()
	for holder, m := range s.meters {
		for i := range m.buckets {
			take(holder.TenantID, m.source, &m.buckets[i])
			m.idle = 0
		}
		m.buckets = m.buckets[:0]
		if m.idle++; m.idle > idleDrains {
			delete(s.meters, holder)
		}
	}
}

// obtain returns a map's value, which it makes if there is none.
func obtain[K comparable, V any](values map[K]V, key K, create func() V) V {
	value, found := values[key]
	if !found {
		value = create()
		values[key] = value
	}
	return value
}
