// Package usage counts checks over time.
//
// A node counts checks in memory, and every two seconds saves the counts as rows called blocks. For each
// tenant there is one summary block, by plan and rule, and up to 32 shards with the detail by API key.
// A reader sums all blocks, so nodes need not agree on anything. Blocks are later rolled up into minutes,
// hours and days, and finally deleted.
package usage

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	flushInterval = fineWidth * time.Second
	// flushLag delays each flush, so that checks which began in the last two seconds have ended and are included.
	flushLag       = 50 * time.Millisecond
	rollUpInterval = 10 * time.Second
)

// Store counts this node's checks, and reads the counts of all nodes. It is a quota.Listener.
type Store struct {
	meters
	db     *database.DB
	now    func() time.Time
	writer *dbloop.Writer
	// runID names this run of the node, whose batches get rising numbers and are stored in order.
	runID     string
	lastBatch int64
	// maxQueued is maxQueuedBytes, except in tests.
	maxQueued int
}

// Filter narrows usage. Empty fields keep all.
type Filter struct{ Key, Owner, Plan, Rule string }

// Open returns a store that flushes, rolls up and expires until Close.
func Open(env dbloop.Env) *Store {
	s := newStore(env)
	s.writer.Start()
	s.writer.Every(rollUpInterval, "rolling up usage", s.rollUpAndExpire)
	return s
}

func newStore(env dbloop.Env) *Store {
	s := &Store{db: env.DB, now: env.Now, runID: secret.NewID("run"), maxQueued: maxQueuedBytes}
	s.writer = dbloop.NewWriter(env, dbloop.Buffer{
		What: "usage counts", Interval: flushInterval, Flush: s.flush,
		// Each flush follows the end of a bucket, so that a busy key is written once a bucket and not twice.
		AlignTo: time.Unix(0, 0).Add(flushLag),
	})
	return s
}

// Flush saves this node's counts now. A failure is the next flush's to retry and report.
func (s *Store) Flush(ctx context.Context) { _ = s.writer.Flush(ctx) }

// Dropped counts the checks that this node could not keep, or kept without their key and owner.
func (s *Store) Dropped() uint64 { return s.writer.Dropped() }

// Close stores what is left. If the database is down, it logs the loss and lets the node stop.
func (s *Store) Close() error { return s.writer.Close() }
