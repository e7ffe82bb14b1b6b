package decisionlog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
)

const (
	// tenantsPerFlush bounds a flush's work. The others' recorders wait their turn, and stay bounded.
	tenantsPerFlush = 32
	// retireAfter is long enough for an allowance to be whole again.
	retireAfter = time.Minute
	// maxRefusals is how often the database may refuse a batch before it is given up.
	maxRefusals = 3
)

// flush saves the tenants that have waited longest.
func (s *Store) flush(ctx context.Context) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	waiting := s.waiting()
	s.busyTenants = len(waiting)
	return s.save(ctx, waiting[:min(len(waiting), tenantsPerFlush)])
}

// flushAll is for a node that stops, and so has no later turn to wait for.
func (s *Store) flushAll(ctx context.Context) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	for turn := range slices.Chunk(s.waiting(), tenantsPerFlush) {
		for _, r := range turn {
			r.ledger.allowances = [len(lanes)]allowance{}
		}
		if err := s.save(ctx, turn); err != nil {
			return err
		}
	}
	return s.saveBatch(ctx)
}

// catchUp lets a reader see the checks that this node has just answered. A failure is the next
// flush's to retry and report: what is saved already can still be read.
func (s *Store) catchUp(ctx context.Context, tenantID string) {
	if found, ok := s.recorders.Load(tenantID); ok {
		s.flushing.Lock()
		defer s.flushing.Unlock()
		_ = s.save(ctx, []*recorder{found.(*recorder)})
	}
}

// waiting lists the recorders that hold something, the longest unsaved first, and forgets idle ones.
func (s *Store) waiting() (waiting []*recorder) {
	for tenantID, found := range s.recorders.Range {
		r := found.(*recorder)
		retire := time.Since(r.ledger.drainedAt) > retireAfter
		if !r.idle(retire) {
			waiting = append(waiting, r)
		} else if retire {
			s.recorders.CompareAndDelete(tenantID, r)
		}
	}
	slices.SortFunc(waiting, func(a, b *recorder) int { return a.ledger.drainedAt.Compare(b.ledger.drainedAt) })
	return waiting
}

// save takes nothing new until the last batch is saved, so an outage cannot make memory grow.
func (s *Store) save(ctx context.Context, recorders []*recorder) error {
	if err := s.saveBatch(ctx); err != nil {
		return err
	}
	share := fullShares / float64(max(s.busyTenants, fullShares))
	for _, r := range recorders {
		r.drain(&s.unsaved, share)
	}
	return s.saveBatch(ctx)
}

func (s *Store) saveBatch(ctx context.Context) error {
	if len(s.unsaved.tenants) == 0 {
		return nil
	}
	err := s.db.Write(ctx, s.unsaved.write)
	if errors.Is(err, database.ErrUnavailable) {
		return err
	}
	if err != nil {
		if s.unsaved.refusals++; s.unsaved.refusals < maxRefusals {
			return err
		}
		s.dropped.Add(s.unsaved.size())
	}
	s.unsaved = batch{}
	return err
}
