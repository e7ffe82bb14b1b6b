package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// saveTime is how long a flush goes on starting batches. It then makes way for the next, which brings in the
// tenants whose counters have changed meanwhile.
const saveTime = saveInterval * 3 / 4

// counter names a calendar counter and its owner.
type counter struct {
	tenantID, owner string
	id              limiter.ID
}

func counterOf(holder *catalog.Holder, claim *limiter.Claim) counter {
	return counter{tenantID: holder.TenantID, owner: holder.OwnerOf(claim), id: claim.Counter}
}

func compareCounters(a, b counter) int {
	return cmp.Or(cmp.Compare(a.tenantID, b.tenantID), bytes.Compare(a.id[:], b.id[:]))
}

// note has some coming flushes read a counter from Redis.
func (k *Keeper) note(c counter, readings int) {
	k.changed.Add(dbloop.Change[string]{TenantID: c.tenantID, ID: c.id, What: c.owner, Readings: readings})
}

func (k *Keeper) save(ctx context.Context) error {
	if dropped := k.changed.TakeDropped(); dropped > 0 {
		k.writer.Drop(dropped)
		k.restoreDue.Store(true) // a restore reads every counter that has a row, dropped or not
	}
	return k.changed.Save(ctx, time.Now().Add(saveTime), k.saveBatch)
}

func (k *Keeper) saveAll(ctx context.Context) error { return k.changed.SaveAll(ctx, k.saveBatch) }

func (k *Keeper) saveBatch(ctx context.Context, batch []dbloop.Change[string]) (map[[16]byte]bool, error) {
	counters := make([]counter, len(batch))
	for i, c := range batch {
		counters[i] = counter{c.TenantID, c.What, c.ID}
	}
	rows, err := k.rowsOf(ctx, counters)
	if err == nil {
		counters, err = k.reconcile(ctx, rows)
	}
	failed := map[[16]byte]bool{}
	for _, c := range counters {
		failed[c.id] = true
	}
	return failed, err
}
