package usage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
)

const (
	// rollUpDelay lets every node flush a bucket first. A later flush is still counted, at more work.
	rollUpDelay = 5
	// expiryDelay keeps a block for a node whose clock is behind.
	expiryDelay = minute
	// expiryBuckets is the most buckets that one transaction deletes.
	expiryBuckets = 20
	keepWriters   = 30 * day
	// One transaction rolls up the blocks of many small tenants, up to these bounds, or those of one large tenant.
	rollUpTenants = 500
	rollUpBytes   = 2 << 20
)

// rollUpAndExpire sums each tier's blocks into the next wider tier, and deletes old ones. Any number of nodes may
// do so at once.
func (s *Store) rollUpAndExpire(ctx context.Context) error {
	now := s.now().Unix()
	var failures []error
	for i, t := range tiers {
		if i+1 < len(tiers) {
			failures = append(failures, s.rollUp(ctx, t.width, tiers[i+1].width, now))
		}
		failures = append(failures, s.expire(ctx, t, []int{summaryShard}, now), s.expire(ctx, t, everyDetailShard(), now))
	}
	return errors.Join(append(failures, s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Exec("DELETE FROM usage_writers WHERE written_at < ?", now-keepWriters).Error
	}))...)
}

// Waiting counts the finest blocks, of all tenants, whose minute is over and that have not been rolled up.
func (s *Store) Waiting(db *gorm.DB) (dbloop.Waiting, error) {
	var due struct{ Count, Oldest int64 }
	err := db.Table("usage_blocks").Where("width = ? AND rolled = 0 AND starts_at < ?", fineWidth, floor(s.now().Unix()-rollUpDelay, minute)).
		Select("COUNT(*) AS count, COALESCE(MIN(starts_at), 0) AS oldest").Scan(&due).Error
	return dbloop.Waiting{Count: due.Count, DueSince: timeOf(floor(due.Oldest, minute) + minute + rollUpDelay)}, err
}

// rollUpBatch is one shard and stretch of time of some tenants. Their blocks of one width go into blocks of the next.
type rollUpBatch struct {
	width, into, startsAt int64
	shard, bytes          int
	tenantIDs             []string
}

// rollUp goes on past a block that it cannot read, and returns the last such failure.
func (s *Store) rollUp(ctx context.Context, width, into, now int64) (failure error) {
	batches, err := database.Query(ctx, s.db, func(db *gorm.DB) ([]rollUpBatch, error) { return dueBatches(db, width, into, now) })
	if err != nil {
		return err
	}
	for ; len(batches) > 0; batches = batches[1:] {
		switch err := s.db.Write(ctx, batches[0].write); {
		case err == nil:
		case errors.Is(err, database.ErrUnavailable):
			return err
		case len(batches[0].tenantIDs) > 1:
			batches = append(batches, batches[0].halves()...) // to find the tenant at fault, and roll up the others
		default:
			failure = err
		}
	}
	return failure
}

func dueBatches(db *gorm.DB, width, into, now int64) (batches []rollUpBatch, err error) {
	due := db.Raw(fmt.Sprintf(`SELECT starts_at - starts_at %% %d, shard, tenant_id, SUM(LENGTH(data)) FROM usage_blocks
		WHERE width = ? AND rolled = 0 AND starts_at < ? GROUP BY 1, 2, 3 ORDER BY 1, 2`, into), width, floor(now-rollUpDelay, into))
	next, tenantID := rollUpBatch{width: width, into: into}, ""
	err = database.EachRow(due, []any{&next.startsAt, &next.shard, &tenantID, &next.bytes}, func() error {
		if len(batches) > 0 && batches[len(batches)-1].hasRoomFor(&next) {
			batches[len(batches)-1].bytes += next.bytes
		} else {
			batches = append(batches, next)
		}
		last := &batches[len(batches)-1]
		last.tenantIDs = append(last.tenantIDs, tenantID)
		return nil
	})
	return batches, err
}

func (b *rollUpBatch) hasRoomFor(next *rollUpBatch) bool {
	return b.startsAt == next.startsAt && b.shard == next.shard && len(b.tenantIDs) < rollUpTenants && b.bytes+next.bytes <= rollUpBytes
}

func (b *rollUpBatch) halves() []rollUpBatch {
	first, second, middle := *b, *b, len(b.tenantIDs)/2
	first.tenantIDs, second.tenantIDs = b.tenantIDs[:middle], b.tenantIDs[middle:]
	return []rollUpBatch{first, second}
}

// write adds each tenant's finer blocks to one wide block. It marks them as rolled in the statement that reads them, so
// two nodes cannot both add the same one.
func (b *rollUpBatch) write(tx *gorm.DB) error {
	if err := database.LockJob(tx, "rolling up usage"); err != nil {
		return err
	}
	byTenant := map[string]sums{}
	if err := b.take(tx, "UPDATE usage_blocks SET rolled = 1", b.width, b.tenantIDs, byTenant); err != nil || len(byTenant) == 0 {
		return err
	}
	if b.into == minute && b.shard != summaryShard {
		if err := recordUse(tx, b.startsAt, byTenant); err != nil {
			return err
		}
	}
	// Late counts join the block that is there already, so that blocks do not multiply.
	if err := b.take(tx, "DELETE FROM usage_blocks", b.into, slices.Collect(maps.Keys(byTenant)), byTenant); err != nil {
		return err
	}
	var wide []block
	for tenantID, sum := range byTenant {
		wide = append(wide, block{Key: blockKey{TenantID: tenantID, Shard: b.shard, Width: b.into, StartsAt: b.startsAt}, Data: sum.pack()})
	}
	return database.Insert(tx, "usage_blocks", wide)
}

// take runs an UPDATE or a DELETE on the batch's unrolled blocks of one width, and adds their counts to byTenant.
func (b *rollUpBatch) take(tx *gorm.DB, change string, width int64, tenantIDs []string, byTenant map[string]sums) error {
	statement := tx.Raw(change+" WHERE ? AND width = ? AND rolled = 0 AND shard = ? AND starts_at >= ? AND starts_at < ? RETURNING tenant_id, data",
		database.AnyOf(tx, "tenant_id", tenantIDs), width, b.shard, b.startsAt, b.startsAt+b.into)
	return eachEntry(statement, func(tenantID string, from source, counted lines) {
		getOrCreate(byTenant, tenantID, func() sums { return sums{} }).add(from, counted)
	})
}

// expire deletes a tier's old blocks, but never one that has yet to be rolled up. Days are the widest tier, so they never are.
func (s *Store) expire(ctx context.Context, t tier, shards []int, now int64) error {
	rolled := 1
	if t.width == day {
		rolled = 0
	}
	expired := fmt.Sprintf("width = %d AND rolled = %d AND shard IN (%s) AND starts_at < %d",
		t.width, rolled, listOf(shards), t.oldest(shards, now-expiryDelay))
	for {
		var starts []int64
		err := s.db.Read(ctx, func(db *gorm.DB) error {
			return db.Table("usage_blocks").Where(expired).Limit(expiryBuckets).Pluck("starts_at", &starts).Error
		})
		if err != nil || len(starts) == 0 {
			return err
		}
		err = s.db.Write(ctx, func(tx *gorm.DB) error {
			return tx.Exec("DELETE FROM usage_blocks WHERE "+expired+" AND starts_at IN ?", starts).Error
		})
		if err != nil {
			return err
		}
	}
}
