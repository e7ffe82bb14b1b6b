package checkpoint

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// batchesAtOnce keeps Redis and the database busy at the same time, and leaves most connections to others.
	batchesAtOnce = 3
	// saveTime is how long a flush goes on starting batches. It then makes way for the next, which brings in the
	// tenants whose counters have changed meanwhile.
	saveTime = saveInterval * 3 / 4
)

func (k *Keeper) save(ctx context.Context) error {
	return k.saveUntil(ctx, time.Now().Add(saveTime))
}

// saveAll takes two passes, since the first takes no new changes of a tenant that has a backlog.
func (k *Keeper) saveAll(ctx context.Context) error {
	deadline, _ := ctx.Deadline() // the writer gives its last flush one
	err := errors.Join(k.saveUntil(ctx, deadline), k.saveUntil(ctx, deadline))
	if len(k.backlog.turns) > 0 {
		return errors.Join(err, context.DeadlineExceeded)
	}
	return err
}

// saveUntil checkpoints the counters that have changed. Those that fail, or find no time, wait for the next flush.
func (k *Keeper) saveUntil(ctx context.Context, deadline time.Time) error {
	if dropped := k.changed.dropped.Swap(0); dropped > 0 {
		k.writer.Drop(dropped)
		k.restoreDue.Store(true) // a restore reads every counter that has a row, dropped or not
	}
	k.backlog.refill(&k.changed)
	var batches errgroup.Group
	batches.SetLimit(batchesAtOnce)
	for len(k.backlog.turns) > 0 && ctx.Err() == nil && time.Now().Before(deadline) {
		batch := k.backlog.nextBatch()
		batches.Go(func() error { return k.saveBatch(ctx, batch) })
	}
	return batches.Wait()
}

func (k *Keeper) saveBatch(ctx context.Context, batch []change) error {
	counters, readings := make([]counter, len(batch)), make(map[counter]int, len(batch))
	for i, c := range batch {
		counters[i], readings[c.counter] = c.counter, c.readings
	}
	failed := counters
	rows, err := k.rowsOf(ctx, counters)
	if err == nil {
		failed, err = k.reconcile(ctx, rows)
	}
	for _, c := range failed {
		k.changed.add(c, readings[c])
	}
	return err
}
