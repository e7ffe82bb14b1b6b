// Package decisionlog keeps who was rejected, and a log of recent decisions.
//
// A check only adds a pointer to its tenant's buffer, whose size is fixed. Once a second a flush empties
// the buffers, and only then is anything formatted.
package decisionlog

import (
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/quota"
)

const (
	flushInterval  = time.Second
	expiryInterval = 30 * time.Second
)

// MinRetention is a minute because rejected subjects are counted, and so expire, by the minute.
const MinRetention = time.Minute

// Store listens to one node's decisions, and reads those of all nodes.
type Store struct {
	db        *database.DB
	retention time.Duration
	now       func() time.Time
	writer    *dbloop.Writer
	// buffers has a *tenantBuffer for the id of each tenant with recent checks.
	buffers sync.Map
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
	s.writer.NowAndEvery(expiryInterval, "expiring decisions and rejected subjects", s.expireAndRollUp)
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
		found, ok := s.buffers.Load(outcome.TenantID)
		if !ok {
			found, _ = s.buffers.LoadOrStore(outcome.TenantID, newTenantBuffer(outcome.TenantID, s.writer))
		}
		if found.(*tenantBuffer).record(outcome) {
			return
		}
		s.buffers.CompareAndDelete(outcome.TenantID, found)
	}
}

// Spent implements quota.LeaseListener.
func (s *Store) Spent(outcome *quota.Outcome) { s.Decided(outcome) }

// Settled does nothing: the log shows a check as it was decided.
func (s *Store) Settled(*quota.Adjustment) {}

// Retention is how long end users' ids and addresses may be kept. Zero is not at all.
func (s *Store) Retention() time.Duration { return s.retention }

// Dropped counts the events that this node could not keep, sampling aside.
func (s *Store) Dropped() uint64 { return s.writer.Dropped() }
