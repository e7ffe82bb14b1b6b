package database

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	postgresInsertRows = 2000
	// sqliteInsertRows is small because that driver binds a statement's parameters in quadratic time.
	sqliteInsertRows = 20
	// changeRows keeps each transaction short, even when a million rows expire at one midnight.
	changeRows = 2000
)

// Insert adds any number of rows to a table, in as many statements as it takes.
func Insert[Row any](tx *gorm.DB, table string, rows []Row, onConflict ...clause.Expression) error {
	if tx.Name() != "postgres" {
		return tx.Table(table).Clauses(onConflict...).CreateInBatches(rows, sqliteInsertRows).Error
	}
	for some := range slices.Chunk(rows, postgresInsertRows) {
		if err := insertArrays(tx, table, some, onConflict); err != nil {
			return err
		}
	}
	return nil
}

// Upsert makes an insert update some columns of the row that has the same key, such as "tenant_id, id". If onlyIf is
// not empty, the row is updated only under that condition, in which "excluded" is the new row.
func Upsert(key, onlyIf string, columns ...string) clause.OnConflict {
	upsert := clause.OnConflict{Columns: []clause.Column{{Name: key, Raw: true}}, DoUpdates: clause.AssignmentColumns(columns)}
	if onlyIf != "" {
		upsert.Where.Exprs = []clause.Expression{gorm.Expr(onlyIf)}
	}
	return upsert
}

// WithoutDeletedTenants returns the rows whose tenant still exists, since one row of a deleted tenant would fail
// the whole transaction. A tenant that is deleted just after this call fails it once, and is left out of the next try.
func WithoutDeletedTenants[Row any](tx *gorm.DB, rows []Row, tenantOf func(Row) string) ([]Row, error) {
	var named, existing []string
	for _, row := range rows {
		named = append(named, tenantOf(row))
	}
	slices.Sort(named)
	err := tx.Table("tenants").Where(AnyOf(tx, "id", slices.Compact(named))).Pluck("id", &existing).Error
	slices.Sort(existing)
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
		_, exists := slices.BinarySearch(existing, tenantOf(row))
		return !exists
	}), err
}

// EachRow scans each row of a query into the columns and calls visit, so that only one row is in memory at a time.
func EachRow(query *gorm.DB, columns []any, visit func() error) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		if err = rows.Scan(columns...); err == nil {
			err = visit()
		}
	}
	return cmp.Or(err, rows.Err())
}

// MapOf reads a query of two columns into a map from the first to the second.
func MapOf[Value any](query *gorm.DB) (map[string]Value, error) {
	found := map[string]Value{}
	var key string
	var value Value
	return found, EachRow(query, []any{&key, &value}, func() error {
		found[key] = value
		return nil
	})
}

// LockJob makes the transactions of one background job take turns over all nodes, so that they cannot deadlock on its
// rows. SQLite has only one transaction at a time anyway.
func LockJob(tx *gorm.DB, job string) error {
	if tx.Name() != "postgres" {
		return nil
	}
	return tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", "headgate: "+job).Error
}

// WriteWhile runs step in one transaction after another, for as long as it reports that there is more to do.
func (db *DB) WriteWhile(ctx context.Context, step func(tx *gorm.DB) (more bool, err error)) (err error) {
	for more := true; more && err == nil; {
		err = db.Write(ctx, func(tx *gorm.DB) (err error) {
			more, err = step(tx)
			return err
		})
	}
	return err
}

// DeleteAll deletes the rows that meet a condition, in short transactions. key lists the columns that identify a row.
func (db *DB) DeleteAll(ctx context.Context, table, key string, condition clause.Expr) error {
	return db.ChangeAll(ctx, table, key, condition, func(rows *gorm.DB) *gorm.DB { return rows.Delete(nil) })
}

// ChangeAll is DeleteAll for any change after which a row no longer meets the condition.
func (db *DB) ChangeAll(ctx context.Context, table, key string, condition clause.Expr, change func(rows *gorm.DB) *gorm.DB) error {
	return db.WriteWhile(ctx, func(tx *gorm.DB) (bool, error) {
		some := tx.Table(table).Select(key).Where(condition).Limit(changeRows)
		// The condition is tested again, since another transaction may have changed a row that was just selected.
		result := change(tx.Table(table).Where(condition).Where("("+key+") IN (?)", some))
		return result.RowsAffected == changeRows, result.Error
	})
}
