// Package preview records checks, and runs them through a draft of their plan.
//
// A sample of the traffic would reach no limit, so a preview needs every check. A node therefore records
// all checks of a plan until its budget for the five-minute period is spent, and saves the rest of the
// period as a gap. Periods follow the clock, so all nodes start again together. A preview uses only
// the time in which no node has a gap.
package preview

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

const (
	flushInterval  = time.Second
	expiryInterval = 30 * time.Second
	// initialSilence is how long a new installation counts as having recorded no checks before it started. That is
	// true, as it had no tenant, and lets its very first checks be previewed against rules with a short period.
	initialSilence = time.Minute
)

// Bounds limit the recording. They are in weight, which is about bytes of memory; a usual check weighs 40.
type Bounds struct {
	// What one node records in a period.
	PlanBudget, TenantBudget int64
	// What may wait in one node's memory for the database.
	TenantPending, NodePending int64
	// What the database keeps.
	PlanKept, TenantKept int64
}

// DefaultBounds let a node record about 100,000 checks of a plan in a period.
var DefaultBounds = Bounds{
	PlanBudget: 4 << 20, TenantBudget: 16 << 20,
	TenantPending: 4 << 20, NodePending: 64 << 20,
	PlanKept: 8 << 20, TenantKept: 64 << 20,
}

// Config sets up a Store.
type Config struct {
	dbloop.Env
	Catalog *catalog.Store
	// Counters has the present usage of calendar rules.
	Counters limiter.Store
	// With a Retention of zero nothing is recorded, and what is there is deleted.
	Retention time.Duration
	Bounds    Bounds
}

// Store records one node's checks, and previews a plan on those of all nodes.
type Store struct {
	config Config
	writer *dbloop.Writer
	// buffers has a *tenantBuffer for the id of each tenant with recent checks.
	buffers sync.Map
	pending atomic.Int64

	// Only flushes use what follows.
	self     recorderRow
	rowsMade int64
	// flushesToSkip is set by each flush, from how many rows it wrote.
	flushesToSkip int
	// dueForTrim has the tenants whose stored recordings may have outgrown their bounds.
	dueForTrim map[string]bool
}

// Open announces the node to the others, and starts saving and expiring.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{config: config, dueForTrim: map[string]bool{}}
	s.writer = dbloop.NewWriter(config.Env, dbloop.Buffer{
		What: "recorded checks", Interval: flushInterval,
		Flush:     s.flushIfDue,
		LastFlush: func(ctx context.Context) error { return s.flush(ctx, true) },
	})
	if config.Retention > 0 {
		if err := s.register(ctx); err != nil {
			return nil, err
		}
	}
	s.writer.Start()
	s.writer.NowAndEvery(expiryInterval, "expiring recorded checks", s.expire)
	return s, nil
}

func (s *Store) register(ctx context.Context) error {
	now := s.config.Now().UnixMicro()
	s.self = recorderRow{ID: rand.Text()[:12], Since: now, SavedUntil: now}
	return s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		var anyTenant []string
		if err := tx.Table("tenants").Limit(1).Pluck("id", &anyTenant).Error; err != nil {
			return err
		}
		if len(anyTenant) == 0 {
			s.self.Since -= initialSilence.Microseconds()
		}
		return tx.Create(&s.self).Error
	})
}

// Close saves what is pending, if the database answers.
func (s *Store) Close() error { return s.writer.Close() }

// Decided records a check.
func (s *Store) Decided(o *quota.Outcome) {
	if o.Decision.Reason == quota.Disabled {
		return // no plan would have let it through, and in a replay it would use up limits
	}
	// A client does not say when it decided its checks, so they are spread evenly. The plan's budget ends the loop.
	for before := o.More; before >= 0; before-- {
		at := o.At.UnixMicro() - o.Span.Microseconds()*before/o.Checks()
		if !s.record(o.Holder, at, func(b *block) { b.addCheck(at, o) }) {
			return
		}
	}
}

// Spent implements quota.LeaseListener.
func (s *Store) Spent(o *quota.Outcome) { s.Decided(o) }

// Settled records a correction.
func (s *Store) Settled(a *quota.Adjustment) {
	if a.Cost != 0 || len(a.Units) > 0 {
		at := s.config.Now().UnixMicro()
		s.record(&a.Holder, at, func(b *block) { b.addSettlement(at, a) })
	}
}

// record reports false if recording is off or paused.
func (s *Store) record(holder *catalog.Holder, at int64, add func(*block)) bool {
	for s.config.Retention > 0 {
		found, ok := s.buffers.Load(holder.TenantID)
		if !ok {
			found, _ = s.buffers.LoadOrStore(holder.TenantID, newTenantBuffer(s, holder.TenantID))
		}
		switch r := found.(*tenantBuffer); {
		case r.paused(holder.PlanName, at):
			return false
		case r.record(holder.PlanName, at, add):
			return true
		}
		s.buffers.CompareAndDelete(holder.TenantID, found)
	}
	return false
}
