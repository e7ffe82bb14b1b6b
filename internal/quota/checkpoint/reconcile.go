package checkpoint

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
)

// ownersAtOnce lets the batcher put the counters of many small owners in one call.
const ownersAtOnce = 64

// reconcile restores to Redis what it lacks of the rows, and stores the readings that differ from
// them. It returns the counters for which either failed: a dead shard holds up no other.
func (k *Keeper) reconcile(ctx context.Context, rows []row) (failed []counter, err error) {
	var newer []row
	var mu sync.Mutex
	var owners errgroup.Group
	owners.SetLimit(ownersAtOnce)
	for owner, owned := range byOwner(rows) {
		owners.Go(func() error {
			read, err := k.newerReadings(owner, owned)
			mu.Lock()
			defer mu.Unlock()
			if newer = append(newer, read...); err != nil {
				failed = append(failed, countersOf(owned)...)
			}
			return err
		})
	}
	unread := owners.Wait()
	if err := k.write(ctx, newer); err != nil {
		return append(failed, countersOf(newer)...), err
	}
	return failed, unread
}

func byOwner(rows []row) map[limiter.Owner][]row {
	grouped := map[limiter.Owner][]row{}
	for _, r := range rows {
		owner := r.owner()
		grouped[owner] = append(grouped[owner], r)
	}
	return grouped
}

func (k *Keeper) newerReadings(owner limiter.Owner, rows []row) (newer []row, err error) {
	saved := make([]redisstore.Checkpoint, len(rows))
	for i := range rows {
		saved[i] = rows[i].checkpoint()
	}
	readings, err := k.redis.Reconcile(owner, saved)
	for i, reading := range readings {
		if reading.Version > saved[i].Version {
			newer = append(newer, rows[i].with(reading))
		}
	}
	return newer, err
}
