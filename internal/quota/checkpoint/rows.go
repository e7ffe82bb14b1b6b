package checkpoint

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
)

const (
	table = "checkpoints"
	// batchSize is how many rows one statement reads or writes.
	batchSize = 500
)

type row struct {
	TenantID, Owner       string
	Counter               []byte
	Used, EndsAt, Version int64
}

func (r *row) counter() counter {
	c := counter{tenantID: r.TenantID, owner: r.Owner}
	copy(c.id[:], r.Counter)
	return c
}

func (r *row) scope() limiter.Owner { return limiter.NewOwner(r.TenantID, r.Owner) }

func (r *row) checkpoint() redisstore.Checkpoint {
	return redisstore.Checkpoint{Counter: r.counter().id, Used: r.Used, Ends: r.EndsAt, Version: r.Version}
}

func (r *row) with(reading redisstore.Checkpoint) row {
	return row{TenantID: r.TenantID, Owner: r.Owner, Counter: r.Counter, Used: reading.Used, EndsAt: reading.Ends, Version: reading.Version}
}

func countersOf(rows []row) []counter {
	counters := make([]counter, len(rows))
	for i := range rows {
		counters[i] = rows[i].counter()
	}
	return counters
}

// rowsOf returns a row for each counter, which is blank if none is stored.
func (k *Keeper) rowsOf(ctx context.Context, counters []counter) ([]row, error) {
	rows, place, wanted := make([]row, len(counters)), map[counter]int{}, map[string][][]byte{}
	for i, c := range counters {
		rows[i], place[c] = row{TenantID: c.tenantID, Owner: c.owner, Counter: c.id[:]}, i
		wanted[c.tenantID] = append(wanted[c.tenantID], c.id[:])
	}
	return rows, k.db.Read(ctx, func(db *gorm.DB) error {
		for tenantID, ids := range wanted {
			var stored []row
			if err := database.OfTenant(db, table, tenantID).Where("counter IN ?", ids).Find(&stored).Error; err != nil {
				return err
			}
			for _, r := range stored {
				rows[place[r.counter()]] = r
			}
		}
		return nil
	})
}

// rowsAfter pages through every tenant's rows of cycles that have not ended.
func (k *Keeper) rowsAfter(ctx context.Context, last row, limit int) (rows []row, err error) {
	err = k.db.Read(ctx, func(db *gorm.DB) error {
		// The sum keeps the planner on the primary key, which has the order.
		query := db.Table(table).Where("ends_at + 0 > ?", k.now().UnixMicro())
		if last.Counter != nil {
			query = query.Where("(tenant_id, counter) > (?, ?)", last.TenantID, last.Counter)
		}
		return query.Order("tenant_id, counter").Limit(limit).Find(&rows).Error
	})
	return rows, err
}

var unlessOlder = clause.OnConflict{
	Columns:   []clause.Column{{Name: "tenant_id"}, {Name: "counter"}},
	DoUpdates: clause.AssignmentColumns([]string{"used", "ends_at", "version"}),
	Where:     clause.Where{Exprs: []clause.Expression{gorm.Expr("excluded.version > checkpoints.version")}},
}

// write stores readings, but for those of tenants that are gone.
func (k *Keeper) write(ctx context.Context, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	// Nodes lock rows in one order, so they cannot deadlock.
	slices.SortFunc(rows, func(a, b row) int { return compareCounters(a.counter(), b.counter()) })
	k.inUse.Store(true)
	return k.db.Write(ctx, func(tx *gorm.DB) error {
		var named, living []string
		for _, r := range rows {
			named = append(named, r.TenantID)
		}
		if err := tx.Table("tenants").Where("id IN ?", slices.Compact(named)).Pluck("id", &living).Error; err != nil || len(living) == 0 {
			return err
		}
		kept := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(living, r.TenantID) })
		return tx.Table(table).Clauses(unlessOlder).Create(kept).Error
	})
}

// prune deletes the rows of cycles that have ended, a batch at a time.
func (k *Keeper) prune(ctx context.Context) {
	const ended = `DELETE FROM checkpoints WHERE ends_at <= @now AND (tenant_id, counter) IN
		(SELECT tenant_id, counter FROM checkpoints WHERE ends_at <= @now LIMIT @most)`
	for deleted := int64(batchSize); deleted == batchSize; {
		err := k.db.Write(ctx, func(tx *gorm.DB) error {
			result := tx.Exec(ended, map[string]any{"now": k.now().UnixMicro(), "most": batchSize})
			deleted = result.RowsAffected
			return result.Error
		})
		if err != nil {
			return // nothing reads these rows, so the next time will do
		}
	}
}
