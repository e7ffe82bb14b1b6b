package checkpoint

import (
	"context"

	"gorm.io/gorm/clause"
)

// lookForCheckpoints finds those of other nodes, and of earlier runs.
func (k *Keeper) lookForCheckpoints(ctx context.Context) error {
	if k.inUse.Load() {
		return nil
	}
	rows, err := k.liveRows(ctx, ofTenantsAfter(""), 1)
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
	err := k.eachPage(ctx, func(rows []row) {
		failed, _ := k.reconcile(ctx, rows) // saving tries them again, and reports
		for _, c := range failed {
			k.note(c, 1)
		}
	})
	if err != nil {
		k.restoreDue.Store(true)
	}
	k.ledgersChanged() // the first release kept checkpoints of those too
	return err
}

// eachPage visits every row of a cycle that has not ended. Where a page ends among a tenant's rows, the rest of those
// go to the back of the queue, so a tenant with millions holds up no other.
func (k *Keeper) eachPage(ctx context.Context, visit func([]row)) error {
	type part struct {
		condition   clause.Expr
		manyTenants bool
	}
	for queue := []part{{ofTenantsAfter(""), true}}; len(queue) > 0; queue = queue[1:] {
		rows, err := k.liveRows(ctx, queue[0].condition, batchSize)
		if err != nil {
			return err
		}
		if visit(rows); len(rows) < batchSize {
			continue
		}
		last := &rows[len(rows)-1]
		if queue[0].manyTenants {
			queue = append(queue, part{ofTenantsAfter(last.TenantID), true})
		}
		queue = append(queue, part{ofSameTenantAfter(last), false})
	}
	return nil
}
