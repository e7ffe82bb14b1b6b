package database

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// sqliteLookupRows is small for the same reason as sqliteInsertRows.
const sqliteLookupRows = 100

// AnyOf is the condition that a column has one of some values, which may be very many: they are sent as one parameter.
func AnyOf(tx *gorm.DB, column string, values []string) clause.Expr {
	if tx.Name() == "postgres" {
		return gorm.Expr(column+" = ANY(CAST(? AS TEXT[]))", &values)
	}
	list, _ := json.Marshal(values) // strings always encode
	return gorm.Expr(column+" IN (SELECT value FROM json_each(?))", string(list))
}

// Lookup reads the rows of a table that have the given primary keys, which may be of many tenants. A Key has a field
// for each column of the primary key. Each row is found through that index, whatever the table's statistics say: given
// a list, the planner would walk all rows of a tenant that has grown since they were taken.
func Lookup[Row, Key any](tx *gorm.DB, table string, keys []Key) (found []Row, err error) {
	if tx.Name() != "postgres" {
		return lookupInSQLite[Row](tx, table, keys)
	}
	arrays, err := arraysOf(tx, keys)
	if err != nil {
		return nil, err
	}
	row, err := schemaOf[Row](tx)
	if err != nil {
		return nil, err
	}
	wanted := "wanted." + strings.ReplaceAll(arrays.columns, ", ", ", wanted.")
	// The LIMIT keeps the planner from turning the subquery into a join.
	err = tx.Raw("SELECT found.* FROM ? AS wanted ("+arrays.columns+"), LATERAL (SELECT "+strings.Join(row.DBNames, ", ")+
		" FROM "+table+" WHERE ("+arrays.columns+") = ("+wanted+") LIMIT 1) AS found", arrays.unnest).Scan(&found).Error
	return found, err
}

func lookupInSQLite[Row, Key any](tx *gorm.DB, table string, keys []Key) (found []Row, err error) {
	fields, err := fieldsOf[Key](tx)
	if err != nil {
		return nil, err
	}
	var columns []string
	for _, field := range fields {
		columns = append(columns, field.DBName)
	}
	// The space after the bracket keeps GORM from taking a []byte for a list.
	placeholders := ", ( ?" + strings.Repeat(", ?", len(fields)-1) + ")"
	for some := range slices.Chunk(keys, sqliteLookupRows) {
		var values []any
		for i := range some {
			for _, field := range fields {
				values = append(values, field.ReflectValueOf(tx.Statement.Context, reflect.ValueOf(&some[i]).Elem()).Interface())
			}
		}
		var rows []Row
		// In SQLite, CROSS JOIN fixes the order of the loops.
		err := tx.Raw("WITH wanted ("+strings.Join(columns, ", ")+") AS (VALUES "+strings.Repeat(placeholders, len(some))[1:]+") SELECT "+
			table+".* FROM wanted CROSS JOIN "+table+" USING ("+strings.Join(columns, ", ")+")", values...).Scan(&rows).Error
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}
