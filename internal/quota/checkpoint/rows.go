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

func (r *row) owner() limiter.Owner { return limiter.NewOwner(r.TenantID, r.Owner) }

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

// rowKey is the table's primary key.
type rowKey struct {
	TenantID string
	Counter  []byte
}

// rowsOf returns a row for each counter, which is blank if none is stored.
func (k *Keeper) rowsOf(ctx context.Context, counters []counter) ([]row, error) {
	rows, keys, place := make([]row, len(counters)), make([]rowKey, len(counters)), make(map[counter]int, len(counters))
	for i, c := range counters {
		rows[i], keys[i], place[c] = row{TenantID: c.tenantID, Owner: c.owner, Counter: c.id[:]}, rowKey{c.tenantID, c.id[:]}, i
	}
	stored, err := database.Query(ctx, k.db, func(db *gorm.DB) ([]row, error) { return database.Lookup[row](db, table, keys) })
	for _, r := range stored {
		rows[place[r.counter()]] = r
	}
	return rows, err
}

// liveRows reads the first few rows that meet a condition, of cycles that have not ended.
func (k *Keeper) liveRows(ctx context.Context, condition clause.Expr, limit int) (rows []row, err error) {
	err = k.db.Read(ctx, func(db *gorm.DB) error {
		// The sum keeps the planner on the primary key, which has the order.
		return db.Table(table).Where("ends_at + 0 > ?", k.now().UnixMicro()).Where(condition).Order("tenant_id, counter").Limit(limit).Find(&rows).Error
	})
	return rows, err
}

func ofTenantsAfter(tenantID string) clause.Expr { return gorm.Expr("tenant_id > ?", tenantID) }

func ofSameTenantAfter(last *row) clause.Expr {
	return gorm.Expr("tenant_id = ? AND counter > ?", last.TenantID, last.Counter)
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
		kept, err := database.WithoutDeletedTenants(tx, rows, func(r row) string { return r.TenantID })
		if err != nil {
			return err
		}
		unlessOlder := database.Upsert("tenant_id, counter", "excluded.version > checkpoints.version", "used", "ends_at", "version")
		return database.Insert(tx, table, kept, unlessOlder)
	})
}

// prune deletes the rows of cycles that have ended.
func (k *Keeper) prune(ctx context.Context) error {
	return k.db.DeleteAll(ctx, table, "tenant_id, counter", gorm.Expr("ends_at <= ?", k.now().UnixMicro()))
}
