package apitest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
