package checkpoint

import "context"

// lookForCheckpoints finds those of other nodes, and of earlier runs.
func (k *Keeper) lookForCheckpoints(ctx context.Context) error {
	if k.inUse.Load() {
		return nil
	}
	rows, err := k.rowsAfter(ctx, row{}, 1)
	if len(rows) > 0 {
		k.inUse.Store(true)
	}
	return err
}

func (k *Keeper) watchForLoss(context.Context) error {
	if k.inUse.Load() && k.watch.Lost() {
		k.restoreDue.Store(true)
	}
	return nil
}

// restoreIfDue reconciles every checkpoint. Counters that are in use do not wait for their turn here,
// since saving them restores them too.
func (k *Keeper) restoreIfDue(ctx context.Context) error {
	if !k.restoreDue.Swap(false) {
		return nil
	}
	for last := (row{}); ; {
		rows, err := k.rowsAfter(ctx, last, batchSize)
		if err != nil {
			k.restoreDue.Store(true)
			return err
		}
		failed, _ := k.reconcile(ctx, rows) // saving tries them again, and reports
		for _, c := range failed {
			k.changed.add(c, 1)
		}
		if len(rows) < batchSize {
			return nil
		}
		last = rows[len(rows)-1]
	}
}
