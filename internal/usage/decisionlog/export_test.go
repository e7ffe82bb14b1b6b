package decisionlog

import "context"

func (s *Store) Flush(ctx context.Context) error { return s.writer.Flush(ctx) }

func (s *Store) Sweep(ctx context.Context) error { return s.sweep(ctx) }

// StopLoops leaves flushing and sweeping to the test.
func (s *Store) StopLoops() { s.writer.Stop() }

// PassRealTime makes every recorder a minute older, and its allowances whole.
func (s *Store) PassRealTime() {
	for _, found := range s.recorders.Range {
		l := &found.(*recorder).ledger
		l.drainedAt, l.allowances = l.drainedAt.Add(-retireAfter), [len(lanes)]allowance{}
	}
}

// Held counts the recorders, and the samples and tally entries in them.
func (s *Store) Held() (recorders, items int) {
	for _, found := range s.recorders.Range {
		r := found.(*recorder)
		recorders++
		for i := range r.reservoirs {
			items += len(r.reservoirs[i].samples)
		}
		for _, t := range r.tallies {
			items += len(t.Entries) + len(t.places)
		}
	}
	return recorders, items
}
