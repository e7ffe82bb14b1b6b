package decisionlog

import "context"

func (s *Store) Flush(ctx context.Context) error { return s.writer.Flush(ctx) }

func (s *Store) ExpireAndRollUp(ctx context.Context) error { return s.expireAndRollUp(ctx) }

// StopLoops leaves flushing and expiry to the test.
func (s *Store) StopLoops() { s.writer.Stop() }

// PassRealTime makes every buffer a minute older, and its write budgets full.
func (s *Store) PassRealTime() {
	for _, found := range s.buffers.Range {
		l := &found.(*tenantBuffer).flushState
		l.drainedAt, l.budgets = l.drainedAt.Add(-removeAfter), [len(resultKinds)]writeBudget{}
	}
}

// Held counts the buffers, and the samples and tally entries in them.
func (s *Store) Held() (buffers, items int) {
	for _, found := range s.buffers.Range {
		r := found.(*tenantBuffer)
		buffers++
		for i := range r.reservoirs {
			items += len(r.reservoirs[i].samples)
		}
		for _, t := range r.tallies {
			items += len(t.Entries) + len(t.places)
		}
	}
	return buffers, items
}
