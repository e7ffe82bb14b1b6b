// Package decisionlog keeps who was rejected, and a log of recent decisions.
//
// A check only leaves a pointer in its tenant's recorder, whose size is fixed. Once a second the
// flush takes what is there, and only then is anything formatted.
package decisionlog

import (
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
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
	writer    *dbloop.Writer
	// recorders has a *recorder for the id of each tenant with recent checks.
	recorders sync.Map
	// busyTenants is how many had something to save at the last flush. Only flushes use it.
	busyTenants int
}

// Open starts saving and expiring. With a retention of zero it keeps nothing, and purges what is there.
func Open(env dbloop.Env, retention time.Duration) *Store {
	s := &Store{db: env.DB, retention: retention, now: env.Now}
	s.writer = dbloop.NewWriter(env, dbloop.Buffer{
		What: "decisions and rejected subjects", Interval: flushInterval, Flush: s.flush, LastFlush: s.flushAll, MaxRefusals: maxRefusals,
	})
	s.writer.Start()
	s.writer.NowAndEvery(sweepInterval, "expiring decisions and rejected subjects", s.sweep)
	return s
}

// Close saves what is pending, if the database answers.
func (s *Store) Close() error { return s.writer.Close() }

// Decided records a decision.
func (s *Store) Decided(outcome *quota.Outcome) {
	if s.retention == 0 {
		return
	}
	for {
		found, ok := s.recorders.Load(outcome.TenantID)
		if !ok {
			found, _ = s.recorders.LoadOrStore(outcome.TenantID, newRecorder(outcome.TenantID, s.writer))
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
func (s *Store) Dropped() uint64 { return s.writer.Dropped() }
