package apitest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// Database opens the node's database a second time, for a test to look inside.
func (api *API) Database(t testing.TB) *database.DB {
	open, place := database.OpenSQLite, api.Config.DataDir
	if api.Config.DatabaseURL != "" {
		open, place = database.OpenPostgres, api.Config.DatabaseURL
	}
	db, err := open(t.Context(), place, api.Config.Logger)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// Number returns a function that runs a query for one number, so that a test can wait for it to change.
func (api *API) Number(t testing.TB, query string, args ...any) func() int {
	db := api.Database(t)
	return func() (number int) {
		require.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error { return tx.Raw(query, args...).Scan(&number).Error }))
		return number
	}
}
