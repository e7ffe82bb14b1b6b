package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

type lastUseRow struct {
	TenantID, KeyID string
	UsedAt          int64
}

// LastUse gives the minute of each key's last check. It leaves out the keys that have made none.
func (s *Store) LastUse(ctx context.Context, tenantID string, keyIDs []string) (map[string]time.Time, error) {
	used := map[string]time.Time{}
	if len(keyIDs) == 0 {
		return used, nil
	}
	note := func(keyID string, at int64) {
		if start := timeOf(floor(at, minute)); start.After(used[keyID]) {
			used[keyID] = start
		}
	}
	// In this order, a use that is rolled up between the two reads is seen by the second.
	if err := s.recentUse(ctx, tenantID, keyIDs, note); err != nil {
		return nil, err
	}
	var recorded []lastUseRow
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return database.OfTenant(db, "usage_last_use", tenantID).Where("key_id IN ?", keyIDs).Find(&recorded).Error
	})
	for _, use := range recorded {
		note(use.KeyID, use.UsedAt)
	}
	return used, err
}

func (s *Store) recentUse(ctx context.Context, tenantID string, keyIDs []string, note func(keyID string, at int64)) error {
	ids, shards := map[packedKey]string{}, map[int]bool{}
	for _, id := range keyIDs {
		ids[packKey(id)], shards[shardOf(id)] = id, true
	}
	recent := selection{
		tenantID: tenantID, shards: slices.Sorted(maps.Keys(shards)),
		ranges: []blockRange{{width: fineWidth, to: math.MaxInt64, unrolled: true}},
	}
	return s.scan(ctx, recent, func(startsAt int64, from source, counted lines) {
		if id, wanted := ids[from.key]; wanted && counted.checks() > 0 {
			note(id, startsAt)
		}
	})
}

// recordUse writes its keys in order, so that two nodes cannot deadlock.
func recordUse(tx *gorm.DB, at int64, byTenant map[string]sums) error {
	var rows []lastUseRow
	for tenantID, sum := range byTenant {
		for from, counted := range sum {
			if counted.checks() > 0 {
				rows = append(rows, lastUseRow{tenantID, from.key.id(), at})
			}
		}
	}
	slices.SortFunc(rows, func(a, b lastUseRow) int {
		return cmp.Or(cmp.Compare(a.TenantID, b.TenantID), cmp.Compare(a.KeyID, b.KeyID))
	})
	unlessOlder := database.Upsert("tenant_id, key_id", "usage_last_use.used_at < excluded.used_at", "used_at")
	return database.Insert(tx, "usage_last_use", slices.Compact(rows), unlessOlder)
}
