package usage

import (
	"slices"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// meters holds the counts since the last flush.
type meters struct{ stripes [detailShards]stripe }

// stripe holds the meters of the API keys in one shard. A meter is one key's counts for two seconds. Each flush
// frees the meters for any key to reuse, so memory depends on the keys that are active, not on all that ever were.
type stripe struct {
	sync.Mutex
	numbers map[meterID]int
	meters  []lines
	// Keeps two locks out of one cache line.
	_ [24]byte
}

type meterID struct {
	catalog.Holder
	startsAt int64
}

func (m *meters) lock(keyID string) *stripe {
	s := &m.stripes[shardOf(keyID)]
	s.Lock()
	return s
}

// linesOf finds or starts the meter of a key and time. The pointer is valid only until the next call.
func (s *stripe) linesOf(holder *catalog.Holder, at time.Time) *lines {
	id := meterID{*holder, floor(at.Unix(), fineWidth)}
	number, found := s.numbers[id]
	if !found {
		if s.numbers == nil {
			s.numbers = map[meterID]int{}
		}
		number = len(s.meters)
		s.numbers[id] = number
		// Growing into spare capacity finds the lines of a drained meter, to use again.
		s.meters = slices.Grow(s.meters, 1)[:number+1]
		s.meters[number] = s.meters[number][:0]
	}
	return &s.meters[number]
}

// drained is what one flush takes from the meters, packed into blocks.
type drained struct {
	summaries, details []block
	checks             int64
}

func (m *meters) drain() (h drained) {
	summaries, details := map[blockKey]sums{}, map[blockKey]*blockWriter{}
	for shard := range m.stripes {
		m.stripes[shard].drain(func(id meterID, counted lines) {
			h.checks += counted.checks()
			at := blockKey{TenantID: id.TenantID, Width: fineWidth, Shard: shard, StartsAt: id.startsAt}
			getOrCreate(details, at, newBlockWriter).entry(sourceOf(&id.Holder), counted)
			at.Shard = summaryShard
			getOrCreate(summaries, at, func() sums { return sums{} }).add(source{plan: id.PlanName}, counted)
		})
	}
	for at, sum := range summaries {
		h.summaries = append(h.summaries, block{Key: at, Data: sum.pack()})
	}
	for at, w := range details {
		h.details = append(h.details, block{Key: at, Data: w.data})
	}
	return h
}

func (s *stripe) drain(take func(meterID, lines)) {
	s.Lock()
	defer s.Unlock()
	for id, number := range s.numbers {
		take(id, s.meters[number])
	}
	if len(s.meters) < cap(s.meters)/4 {
		s.numbers, s.meters = nil, nil // lets go of what a peak took
	}
	clear(s.numbers)
	s.meters = s.meters[:0]
}

// getOrCreate returns a map's value, which it makes if there is none.
func getOrCreate[K comparable, V any](values map[K]V, key K, create func() V) V {
	value, found := values[key]
	if !found {
		value = create()
		values[key] = value
	}
	return value
}
