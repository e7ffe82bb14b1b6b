// Package preview records checks, and runs them through a draft of their plan.
//
// A replay is only true on unsampled traffic. So a node records every check of a plan until the
// period's budget is spent, and then saves a gap to the end of the period. Periods follow the clock, so
// all nodes start again together, and a replay uses only time in which no node has a gap.
package preview

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

const (
	flushInterval  = time.Second
	expiryInterval = 30 * time.Second
	// quietPast is how much silence a new installation is credited with, so that its very first checks
	// can be judged by short rules.
	quietPast = time.Minute
)

// Bounds are in weight, which is about bytes; a usual check weighs 40.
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
	// With a Retention of zero nothing is recorded, and what is there is deleted.
	Retention time.Duration
	Bounds    Bounds
}

// Store records one node's checks, and replays those of all nodes.
type Store struct {
	config Config
	writer *dbloop.Writer
	// reels has a *reel for the id of each tenant with recent checks.
	reels   sync.Map
	pending atomic.Int64

	// Only flushes use what follows.
	self     recorderRow
	rowsMade int64
	// overgrown has the tenants that are due to be trimmed.
	overgrown map[string]bool
}

// Open announces the node to the others, and starts saving and expiring.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{config: config, overgrown: map[string]bool{}}
	s.writer = dbloop.NewWriter(config.Env, dbloop.Buffer{
		What: "recorded checks", Interval: flushInterval,
		Flush:     func(ctx context.Context) error { return s.flush(ctx, false) },
		LastFlush: func(ctx context.Context) error { return s.flush(ctx, true) },
	})
	if config.Retention > 0 {
		if err := s.enrol(ctx); err != nil {
			return nil, err
		}
	}
	s.writer.Start()
	s.writer.NowAndEvery(expiryInterval, "expiring recorded checks", s.expire)
	return s, nil
}

func (s *Store) enrol(ctx context.Context) error {
	now := s.config.Now().UnixMicro()
	s.self = recorderRow{ID: rand.Text()[:12], Since: now, SavedUntil: now}
	return s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		var anyTenant []string
		if err := tx.Table("tenants").Limit(1).Pluck("id", &anyTenant).Error; err != nil {
			return err
		}
		if len(anyTenant) == 0 {
			s.self.Since -= quietPast.Microseconds()
		}
		return tx.Create(&s.self).Error
	})
}

// Close saves what is pending, if the database answers.
func (s *Store) Close() error { return s.writer.Close() }

// Decided records a check.
func (s *Store) Decided(o *quota.Outcome) {
	s.record(o.Holder, o.At.UnixMicro(), func(b *block) { b.addCheck(o) })
}

// Settled records a correction.
func (s *Store) Settled(a *quota.Adjustment) {
	if a.Cost != 0 || len(a.Units) > 0 {
		at := s.config.Now().UnixMicro()
		s.record(&a.Holder, at, func(b *block) { b.addSettlement(at, a) })
	}
}

func (s *Store) record(holder *catalog.Holder, at int64, add func(*block)) {
	for s.config.Retention > 0 {
		found, ok := s.reels.Load(holder.TenantID)
		if !ok {
			found, _ = s.reels.LoadOrStore(holder.TenantID, newReel(s, holder.TenantID))
		}
		if r := found.(*reel); r.paused(holder.PlanName, at) || r.record(holder.PlanName, at, add) {
			return
		}
		s.reels.CompareAndDelete(holder.TenantID, found)
	}
}
