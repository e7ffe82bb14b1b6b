package preview

import "context"

// StopLoops leaves all saving to Close.
func (s *Store) StopLoops() { s.writer.Stop() }

// Tick is one run of the loop that saves.
func (s *Store) Tick(ctx context.Context) error { return s.writer.Flush(ctx) }
