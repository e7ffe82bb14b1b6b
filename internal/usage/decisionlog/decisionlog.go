// Package decisionlog keeps who was rejected, and a log of recent decisions.
//
// A check only leaves a pointer in its tenant's recorder, whose size is fixed. Once a second the
// flush takes what is there, and only then is anything formatted.
package decisionlog

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota"
)

const (
	flushInterval = time.Second
	sweepInterval = 30 * time.Second
)

// MinRetention is the stretch that subjects are counted in.
const MinRetention = time.Minute

// Store listens to one node's decisions, and reads those of all nodes.
type Store struct {
	db        *database.DB
	retention time.Duration
	now       func() time.Time
	logger    *slog.Logger
	loops     *background.Group
	// recorders has a *recorder for the id of each tenant with recent checks.
	recorders sync.Map
	dropped   atomic.Uint64

	// flushing guards what follows, and each recorder's ledger. No check takes it.
	flushing sync.Mutex
	unsaved  batch
	// busyTenants is how many had something to save at the last flush.
	busyTenants int
}

// Open starts saving and expiring. With a retention of zero it keeps nothing, and purges what is there.
func Open(db *database.DB, retention time.Duration, now func() time.Time, logger *slog.Logger) *Store {
	s := &Store{db: db, retention: retention, now: now, logger: logger, loops: background.NewGroup()}
	s.loops.Every(flushInterval, func(ctx context.Context) { s.report(ctx, "saving", s.flush(ctx)) })
	s.loops.NowAndEvery(sweepInterval, func(ctx context.Context) { s.report(ctx, "expiring", s.sweep(ctx)) })
	return s
}

// report leaves an outage to the database, which logs it once.
func (s *Store) report(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil && s.db.Healthy() {
		s.logger.Error(doing+" decisions and rejected subjects failed", "error", err)
	}
}

// Close saves what is pending, if the database answers.
func (s *Store) Close() error {
	s.loops.Stop()
	ctx := context.Background()
	s.report(ctx, "saving", s.flushAll(ctx))
	return nil
}

// Decided records a decision.
func (s *Store) Decided(outcome *quota.Outcome) {
	if s.retention == 0 {
		return
	}
	for {
		found, ok := s.recorders.Load(outcome.TenantID)
		if !ok {
			found, _ = s.recorders.LoadOrStore(outcome.TenantID, newRecorder(outcome.TenantID, &s.dropped))
		}
		if found.(*recorder).record(outcome) {
			return
		}
		s.recorders.CompareAndDelete(outcome.TenantID, found)
	}
}

// Settled does nothing: the log shows a check as it was decided.
func (s *Store) Settled(*quota.Adjustment) {}

// Retention is how long end users' ids and addresses may be kept. Zero is not at all.
func (s *Store) Retention() time.Duration { return s.retention }

// Dropped counts the events that this node could not keep, sampling aside.
func (s *Store) Dropped() uint64 { return s.dropped.Load() }
