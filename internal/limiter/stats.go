package limiter

import (
	"math/bits"
	"sync/atomic"
)

// callSizes covers calls of up to 2,048 operations, which is more than one can carry.
const callSizes = 12

// Stats is what a store has done since it was opened.
type Stats struct {
	// Calls[i] counts the script calls with up to 2^i operations, and more than half as many.
	Calls      [callSizes]uint64
	Operations uint64
	// Failures counts the calls that Redis did not answer.
	Failures uint64
	// Repeated counts the known rejections that were answered without Redis.
	Repeated uint64
	// Leased counts the checks that were allowed on leases alone.
	Leased uint64
	// Entries is how many counters and tickets are in process now. Evicted counts those dropped for room.
	Entries int64
	Evicted uint64
}

// callStats is the Redis store's part of Stats.
type callStats struct {
	calls                [callSizes]atomic.Uint64
	operations, failures atomic.Uint64
}

func (s *callStats) sent(jobs []*job) {
	operations := 0
	for _, j := range jobs {
		operations += len(j.operations)
	}
	s.calls[min(bits.Len(uint(operations-1)), callSizes-1)].Add(1)
	s.operations.Add(uint64(operations))
}

// Stats implements Store.
func (r *Redis) Stats() Stats {
	stats := Stats{Operations: r.stats.operations.Load(), Failures: r.stats.failures.Load()}
	for i := range stats.Calls {
		stats.Calls[i] = r.stats.calls[i].Load()
	}
	return stats
}

// Stats implements Store.
func (m *Memory) Stats() Stats { return Stats{Entries: m.entries.Load(), Evicted: m.evicted.Load()} }
