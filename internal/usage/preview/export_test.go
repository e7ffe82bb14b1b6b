package preview

// StopLoops leaves all saving to Close.
func (s *Store) StopLoops() { s.writer.Stop() }
