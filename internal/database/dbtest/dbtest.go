// Package dbtest opens and reads databases for tests.
package dbtest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// Opener is database.OpenSQLite or database.OpenPostgres.
type Opener func(ctx context.Context, place string, logger *slog.Logger) (*database.DB, error)

// Open keeps a database open until the test ends.
func Open(t testing.TB, open Opener, place string, logger *slog.Logger) *database.DB {
	db, err := open(t.Context(), place, logger)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// SQLite opens a new database, which logs nothing.
func SQLite(t testing.TB) *database.DB {
	return Open(t, database.OpenSQLite, t.TempDir(), slog.New(slog.DiscardHandler))
}

// Postgres opens the database at a URL, and logs nothing.
func Postgres(t testing.TB, url string) *database.DB {
	return Open(t, database.OpenPostgres, url, slog.New(slog.DiscardHandler))
}

// Number runs a query for one number.
func Number(t testing.TB, db *database.DB, query string, args ...any) (number int64) {
	require.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error { return tx.Raw(query, args...).Scan(&number).Error }))
	return number
}
