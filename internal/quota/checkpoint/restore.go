package checkpoint

import "context"

// lookForCheckpoints finds those of other nodes, and of earlier runs.
func (k *Keeper) lookForCheckpoints(ctx context.Context) {
	if k.inUse.Load() {
		return
	}
	if rows, _ := k.rowsAfter(ctx, row{}, 1); len(rows) > 0 { // the database logs its own outages
		k.inUse.Store(true)
	}
}

func (k *Keeper) watchForLoss(context.Context) {
	if k.inUse.Load() && k.watch.Lost() {
		k.restoreDue.Store(true)
	}
}

// restoreIfDue reconciles every checkpoint. Counters that are in use do not wait for their turn here,
// since saving them restores them too.
func (k *Keeper) restoreIfDue(ctx context.Context) {
	if !k.restoreDue.Swap(false) {
		return
	}
	for last := (row{}); ; {
		rows, err := k.rowsAfter(ctx, last, batchSize)
		if err != nil {
			k.restoreDue.Store(true)
			return
		}
		failed, _ := k.reconcile(ctx, rows) // saving tries them again, and reports
		for _, c := range failed {
			k.changed.add(c, 1)
		}
		if len(rows) < batchSize {
			return
		}
		last = rows[len(rows)-1]
	}
}
