package replay

// StopLoops leaves all saving to Close.
func (s *Store) StopLoops() { s.loops.Stop() }
