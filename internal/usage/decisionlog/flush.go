package decisionlog

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
)

const (
	// tenantsPerFlush bounds a flush's work. Other tenants' buffers wait for a later flush.
	tenantsPerFlush = 32
	// removeAfter is how long an idle tenant keeps its buffer. By then its write budgets are full, so nothing is forgotten.
	removeAfter = time.Minute
	// maxRefusals is how often the database may refuse a batch before it is given up.
	maxRefusals = 3
)

// flush saves the tenants that have waited longest.
func (s *Store) flush(ctx context.Context) error {
	waiting := s.waiting()
	s.busyTenants = len(waiting)
	return s.save(ctx, waiting[:min(len(waiting), tenantsPerFlush)])
}

// flushAll saves every tenant, with fresh write budgets, because the node is stopping and there is no later flush.
func (s *Store) flushAll(ctx context.Context) error {
	for some := range slices.Chunk(s.waiting(), tenantsPerFlush) {
		for _, r := range some {
			r.flushState.budgets = [len(resultKinds)]writeBudget{}
		}
		if err := s.save(ctx, some); err != nil {
			return err
		}
	}
	return s.writer.Save(ctx)
}

// flushTenant lets a reader see the checks that this node has just answered. It ignores a failure, which the next
// flush retries and logs: what is saved already can still be read.
func (s *Store) flushTenant(ctx context.Context, tenantID string) {
	if found, ok := s.buffers.Load(tenantID); ok {
		_ = s.writer.FlushWith(ctx, func(ctx context.Context) error { return s.save(ctx, []*tenantBuffer{found.(*tenantBuffer)}) })
	}
}

// waiting lists the buffers that hold something, the longest unsaved first, and removes those long idle.
func (s *Store) waiting() (waiting []*tenantBuffer) {
	for tenantID, found := range s.buffers.Range {
		r := found.(*tenantBuffer)
		remove := time.Since(r.flushState.drainedAt) > removeAfter
		if !r.idle(remove) {
			waiting = append(waiting, r)
		} else if remove {
			s.buffers.CompareAndDelete(tenantID, r)
		}
	}
	slices.SortFunc(waiting, func(a, b *tenantBuffer) int { return a.flushState.drainedAt.Compare(b.flushState.drainedAt) })
	return waiting
}

// save empties some tenants' buffers into one transaction.
func (s *Store) save(ctx context.Context, buffers []*tenantBuffer) error {
	return s.writer.TakeAndSave(ctx, func() []dbloop.Batch {
		share := fullRateTenants / float64(max(s.busyTenants, fullRateTenants))
		var tenants []tenantRows
		var size int
		for _, r := range buffers {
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
