// Package usage counts checks over time.
//
// A node adds each check to a meter in memory, and every two seconds packs its meters into blocks: for
// each tenant one summary by plan and rule, and the detail by key in shards. Blocks are only ever added
// up, so nodes need not agree on anything. They are rolled up into wider ones, and expire.
package usage

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	flushInterval = fineWidth * time.Second
	// flushLag lets the checks that began in a bucket end before it is flushed.
	flushLag       = 50 * time.Millisecond
	upkeepInterval = 10 * time.Second
	closeTimeout   = 10 * time.Second
)

// Store counts this node's checks, and reads the counts of all nodes. It is a quota.Listener.
type Store struct {
	meters
	db      *database.DB
	now     func() time.Time
	logger  *slog.Logger
	backlog backlog
	loops   *background.Group
}

// Filter narrows usage. Empty fields keep all.
type Filter struct{ Key, Owner, Plan, Rule string }

// Open returns a store that flushes, rolls up and expires until Close.
func Open(db *database.DB, now func() time.Time, logger *slog.Logger) *Store {
	s := newStore(db, now, logger)
	s.loops.Go(s.keepFlushing)
	s.loops.Every(upkeepInterval, s.logged("rolling up usage failed", s.upkeep))
	return s
}

func newStore(db *database.DB, now func() time.Time, logger *slog.Logger) *Store {
	return &Store{
		db: db, now: now, logger: logger, loops: background.NewGroup(),
		backlog: backlog{writer: secret.NewID("run"), room: backlogRoom},
	}
}

// keepFlushing times the flushes to follow the ends of buckets, so that a busy key is written once a
// bucket and not twice.
func (s *Store) keepFlushing(ctx context.Context) {
	flush := s.logged("storing usage failed; it is kept for the next try", s.flush)
	for {
		select {
		case <-time.After(time.Until(time.Now().Truncate(flushInterval).Add(flushInterval + flushLag))):
			flush(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// logged leaves an outage for the database to report.
func (s *Store) logged(message string, work func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		if err := work(ctx); err != nil && !errors.Is(err, database.ErrUnavailable) {
			s.logger.Error(message, "error", err)
		}
	}
}

// Dropped counts the checks that this node could not keep, or kept without their key and owner.
func (s *Store) Dropped() uint64 { return s.backlog.dropped.Load() }

// Close stores what is left. If the database is down, it logs the loss and lets the node stop.
func (s *Store) Close() error {
	s.loops.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := s.flush(ctx)
	if err != nil {
		// The first try may have met a stale connection, or a tenant in the middle of its deletion.
		err = s.flush(ctx)
	}
	if err != nil {
		s.logger.Error("the last usage counts could not be stored, and are lost", "error", err)
	}
	return nil
}
