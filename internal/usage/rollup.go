package usage

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

const (
	// rollUpDelay lets every node flush a bucket first. A later flush is still counted, at more work.
	rollUpDelay = 5
	// expiryDelay keeps a block for a node whose clock is behind.
	expiryDelay = minute
	// expiryBuckets is the most buckets that one transaction deletes.
	expiryBuckets = 20
	keepWriters   = 30 * day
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

// rollUp goes on past a block that it cannot read, and returns the last such failure.
func (s *Store) rollUp(ctx context.Context, width, into, now int64) (failure error) {
	var due []blockKey
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw(fmt.Sprintf(`SELECT DISTINCT tenant_id, %[1]d AS width, shard, starts_at - starts_at %% %[1]d AS starts_at
			FROM usage_blocks WHERE width = ? AND rolled = 0 AND starts_at < ?`, into), width, floor(now-rollUpDelay, into)).Scan(&due).Error
	})
	if err != nil {
		return err
	}
	for _, wide := range due {
		switch err := s.db.Write(ctx, func(tx *gorm.DB) error { return rollInto(tx, wide, width) }); {
		case errors.Is(err, database.ErrUnavailable):
			return err
		case err != nil:
			failure = err
		}
	}
	return failure
}

// rollInto adds the finer blocks to one wide block. It marks them as rolled in the statement that reads them, so
// two nodes cannot both add the same one.
func rollInto(tx *gorm.DB, wide blockKey, width int64) error {
	const within = ` WHERE tenant_id = ? AND width = ? AND rolled = 0 AND shard = ? AND starts_at >= ? AND starts_at < ?
		RETURNING starts_at, data`
	sum := sums{}
	take := func(statement string, width int64) error {
		return eachEntry(tx.Raw(statement+within, wide.TenantID, width, wide.Shard, wide.StartsAt, wide.StartsAt+wide.Width),
			func(_ int64, from source, counted lines) { sum.add(from, counted) })
	}
	if err := take("UPDATE usage_blocks SET rolled = 1", width); err != nil || len(sum) == 0 {
		return err
	}
	if wide.Width == minute && wide.Shard != summaryShard {
		if err := recordUse(tx, wide, sum); err != nil {
			return err
		}
	}
	// Late counts join the block that is there already, so that blocks do not multiply.
	if err := take("DELETE FROM usage_blocks", wide.Width); err != nil {
		return err
	}
	return database.Insert(tx, "usage_blocks", []block{{Key: wide, Data: sum.pack()}})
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
