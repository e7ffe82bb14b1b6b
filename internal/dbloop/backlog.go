package dbloop

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// BatchSize is how many changes are saved together.
	BatchSize = 500
	// batchesAtOnce keeps the counter store and the database busy at the same time, and leaves most connections to others.
	batchesAtOnce = 3
)

// Saver saves a batch. If it fails, it returns the IDs that are to be tried again.
type Saver[T any] func(ctx context.Context, batch []Change[T]) (failed map[[16]byte]bool, err error)

// Save starts batches until a deadline. Changes that fail, or find no time, wait for the next call. Calls must not overlap.
func (c *Changes[T]) Save(ctx context.Context, deadline time.Time, save Saver[T]) error {
	c.backlog.refill(c)
	var batches errgroup.Group
	batches.SetLimit(batchesAtOnce)
	for len(c.backlog.turns) > 0 && ctx.Err() == nil && time.Now().Before(deadline) {
		batch := c.backlog.nextBatch()
		batches.Go(func() error {
			failed, err := save(ctx, batch)
			for i := range batch {
				if failed[batch[i].ID] {
					c.add(&batch[i], false)
				}
			}
			return err
		})
	}
	return batches.Wait()
}

// Empty reports whether all that was added has been saved. It must not overlap with Save.
func (c *Changes[T]) Empty() bool {
	c.backlog.refill(c)
	return len(c.backlog.turns) == 0
}

// SaveAll is for a last flush. It takes two passes, since the first takes no new changes of a tenant that has a backlog.
func (c *Changes[T]) SaveAll(ctx context.Context, save Saver[T]) error {
	deadline, _ := ctx.Deadline() // the writer gives its last flush one
	err := errors.Join(c.Save(ctx, deadline, save), c.Save(ctx, deadline, save))
	if len(c.backlog.turns) > 0 {
		return errors.Join(err, context.DeadlineExceeded)
	}
	return err
}

// backlog holds the changes that flushes have taken and not yet saved. Tenants take turns at it, so a tenant with a few
// changes waits for one batch of each tenant that has many, and never for all of them.
type backlog[T any] struct {
	byTenant map[string][]Change[T]
	// turns lists the tenants of byTenant, the next first.
	turns []string
}

// refill takes new changes only of the tenants that have none here. The others' wait where they are, where a counter
// that changes again takes no more room.
func (b *backlog[T]) refill(from *Changes[T]) {
	if b.byTenant == nil {
		b.byTenant = map[string][]Change[T]{}
	}
	for tenantID, taken := range from.take(func(tenantID string) bool { return b.byTenant[tenantID] != nil }) {
		b.byTenant[tenantID], b.turns = taken, append(b.turns, tenantID)
	}
}

// nextBatch is empty when nothing is left.
func (b *backlog[T]) nextBatch() (batch []Change[T]) {
	for len(b.turns) > 0 && len(batch) < BatchSize {
		tenantID := b.turns[0]
		own := b.byTenant[tenantID]
		count := min(len(own), BatchSize)
		if len(batch)+count > BatchSize {
			break
		}
		batch, b.turns = append(batch, own[:count]...), b.turns[1:]
		if count == len(own) {
			delete(b.byTenant, tenantID)
		} else {
			b.byTenant[tenantID], b.turns = own[count:], append(b.turns, tenantID)
		}
	}
	return batch
}
