package database

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// PostgreSQL is sent many rows as one array for each column. The statement is then short and always the same, and
// costs far less to parse and plan than one with a parameter for each value.

// arrayTable is rows in the form "unnest(…)", and the names of its columns.
type arrayTable struct {
	columns string
	unnest  clause.Expr
}

func arraysOf[Row any](tx *gorm.DB, rows []Row) (arrayTable, error) {
	fields, err := fieldsOf[Row](tx)
	names, casts, arrays := make([]string, len(fields)), make([]string, len(fields)), make([]any, len(fields))
	for i, field := range fields {
		array := reflect.MakeSlice(reflect.SliceOf(field.FieldType), len(rows), len(rows))
		for j := range rows {
			array.Index(j).Set(field.ReflectValueOf(tx.Statement.Context, reflect.ValueOf(&rows[j]).Elem()))
		}
		// GORM would spread a slice over many parameters, but leaves a pointer to one alone.
		pointer := reflect.New(array.Type())
		pointer.Elem().Set(array)
		names[i], casts[i], arrays[i] = field.DBName, "CAST(? AS "+postgresTypes[field.FieldType]+"[])", pointer.Interface()
	}
	return arrayTable{strings.Join(names, ", "), gorm.Expr("unnest("+strings.Join(casts, ", ")+")", arrays...)}, err
}

var postgresTypes = map[reflect.Type]string{
	reflect.TypeFor[string](): "TEXT", reflect.TypeFor[[]byte](): "BYTEA", reflect.TypeFor[time.Time](): "TIMESTAMP",
	reflect.TypeFor[int](): "BIGINT", reflect.TypeFor[int64](): "BIGINT", reflect.TypeFor[bool](): "BOOLEAN",
}

func schemaOf[Row any](tx *gorm.DB) (*schema.Schema, error) {
	statement := gorm.Statement{DB: tx}
	err := statement.Parse(new(Row))
	return statement.Schema, err
}

func fieldsOf[Row any](tx *gorm.DB) ([]*schema.Field, error) {
	row, err := schemaOf[Row](tx)
	if err != nil {
		return nil, err
	}
	fields := make([]*schema.Field, len(row.DBNames))
	for i, name := range row.DBNames {
		if fields[i] = row.FieldsByDBName[name]; postgresTypes[fields[i].FieldType] == "" {
			return nil, fmt.Errorf("column %s has the type %v, which cannot be sent as an array", name, fields[i].FieldType)
		}
	}
	return fields, nil
}

func insertArrays[Row any](tx *gorm.DB, table string, rows []Row, onConflict []clause.Expression) error {
	arrays, err := arraysOf(tx, rows)
	if err != nil {
		return err
	}
	statement, values := "INSERT INTO "+table+" ("+arrays.columns+") SELECT * FROM ?", []any{arrays.unnest}
	for _, c := range onConflict {
		statement, values = statement+" ?", append(values, c)
	}
	return tx.Exec(statement, values...).Error
}
