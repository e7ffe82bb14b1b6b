// Package checkpoint keeps a copy of Redis's calendar counters in the database, and gives Redis back
// what it loses. Ledgers are package billing's. It also keeps the calendar usage that a node still owes Redis when it stops.
//
// Saving and restoring are one step, called reconciling: the node sends Redis a counter's row, Redis adds
// what it has lost of it, and the answer is the next row. So a counter that Redis has lost can never
// overwrite its checkpoint with zero. Any number of nodes may repeat the step.
package checkpoint

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/local"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	saveInterval  = 2 * time.Second
	watchInterval = 250 * time.Millisecond
	pruneInterval = 10 * time.Minute
)

// Keeper hears which calendar counters change on this node, and checkpoints them.
type Keeper struct {
	db       *database.DB
	redis    *redisstore.Store
	fallback *local.Fallback
	now      func() time.Time
	writer   *dbloop.Writer

	// changed has the owner of each counter.
	changed dbloop.Changes[string]
	// ledgersChanged is told when a ledger may have changed without a check.
	ledgersChanged func()
	watch          *redisstore.LossWatch
	// inUse says that there are checkpoints, and so something to watch Redis for.
	inUse atomic.Bool
	// restoreDue asks for every checkpoint to be reconciled.
	restoreDue atomic.Bool
}

// Open starts the work in the background.
func Open(env dbloop.Env, redis *redisstore.Store, fallback *local.Fallback, ledgersChanged func()) *Keeper {
	k := &Keeper{db: env.DB, redis: redis, fallback: fallback, now: env.Now, watch: redis.NewLossWatch(), ledgersChanged: ledgersChanged}
	k.writer = dbloop.NewWriter(env, dbloop.Buffer{What: "checkpoints of calendar counters", Interval: saveInterval, Flush: k.save, LastFlush: k.saveAll})
	k.writer.Start()
	k.writer.NowAndEvery(saveInterval, "looking for checkpoints", k.lookForCheckpoints)
	k.writer.Every(watchInterval, "watching Redis for a loss of data", k.watchForLoss)
	k.writer.Every(watchInterval, "restoring checkpoints", k.restoreIfDue)
	k.writer.NowAndEvery(saveInterval, "charging the usage that a stopped node owed to Redis", k.payStoredDebts)
	k.writer.Every(pruneInterval, "deleting old checkpoints", k.prune)
	return k
}

// Decided implements quota.Listener. A rejection changes no counter, and a quota that has wrongly
// reopened allows, so allowed checks are all that matter.
func (k *Keeper) Decided(outcome *quota.Outcome) {
	if !outcome.Decision.Allowed {
		return
	}
	for i := range outcome.Claims {
		if claim := &outcome.Claims[i]; isKept(claim) {
			k.note(counterOf(outcome.Holder, claim), outcome.ReadingsOf(i))
		}
	}
}

func isKept(claim *limiter.Claim) bool { return claim.Rule.Traits().Durable && !claim.Rule.Billed }

// Settled implements quota.Listener.
func (k *Keeper) Settled(adjustment *quota.Adjustment) {
	for i := range adjustment.Claims {
		if claim := &adjustment.Claims[i]; isKept(claim) {
			k.note(counterOf(&adjustment.Holder, claim), 1)
		}
	}
}

// Reset implements quota.ResetListener. If it fails, the counters get their checkpoints back.
func (k *Keeper) Reset(ctx context.Context, holder *catalog.Holder, reset *plan.Selection) error {
	var failures []error
	for i := range reset.Claims {
		claim := &reset.Claims[i]
		switch c := counterOf(holder, claim); {
		case claim.Rule.Billed: // the first release kept a checkpoint of it
			failures = append(failures, k.db.DeleteAll(ctx, table, "tenant_id, counter", gorm.Expr("tenant_id = ? AND counter = ?", c.tenantID, c.id[:])))
		case isKept(claim):
			failures = append(failures, k.clear(ctx, c, claim.Rule.Calendar.End(k.now())))
			k.note(c, 1)
		}
	}
	return errors.Join(failures...)
}

func (k *Keeper) clear(ctx context.Context, reset counter, ends time.Time) error {
	rows, err := k.rowsOf(ctx, []counter{reset})
	if err != nil {
		return err
	}
	rows[0].EndsAt = ends.UnixMicro()
	cleared, err := k.redis.Clear(rows[0].owner(), []redisstore.Checkpoint{rows[0].checkpoint()})
	if err != nil {
		return err
	}
	return k.write(ctx, []row{rows[0].with(cleared[0])})
}

// Close saves what this node owes Redis, and what has changed since the last time.
func (k *Keeper) Close() error { return errors.Join(k.storeDebts(), k.writer.Close()) }
