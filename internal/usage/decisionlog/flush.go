package decisionlog

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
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
	waiting := s.waiting()
	s.busyTenants = len(waiting)
	return s.save(ctx, waiting[:min(len(waiting), tenantsPerFlush)])
}

// flushAll is for a node that stops, and so has no later turn to wait for.
func (s *Store) flushAll(ctx context.Context) error {
	for turn := range slices.Chunk(s.waiting(), tenantsPerFlush) {
		for _, r := range turn {
			r.ledger.allowances = [len(lanes)]allowance{}
		}
		if err := s.save(ctx, turn); err != nil {
			return err
		}
	}
	return s.writer.Save(ctx)
}

// catchUp lets a reader see the checks that this node has just answered. A failure is the next
// flush's to retry and report: what is saved already can still be read.
func (s *Store) catchUp(ctx context.Context, tenantID string) {
	if found, ok := s.recorders.Load(tenantID); ok {
		_ = s.writer.FlushWith(ctx, func(ctx context.Context) error { return s.save(ctx, []*recorder{found.(*recorder)}) })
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

// save empties some tenants' recorders into one transaction.
func (s *Store) save(ctx context.Context, recorders []*recorder) error {
	return s.writer.TakeAndSave(ctx, func() []dbloop.Batch {
		share := fullShares / float64(max(s.busyTenants, fullShares))
		var tenants []tenantRows
		var size int
		for _, r := range recorders {
			if rows := r.drain(share); rows.size() > 0 {
				tenants, size = append(tenants, rows), size+rows.size()
			}
		}
		if size == 0 {
			return nil
		}
		return []dbloop.Batch{{Events: uint64(size), Write: func(tx *gorm.DB) error { return writeTenants(tx, tenants) }}}
	})
}
