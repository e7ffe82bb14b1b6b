package apitest

import (
	"testing"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
)

// Database opens the node's database a second time, for a test to look inside.
func (api *API) Database(t testing.TB) *database.DB {
	open, place := database.OpenSQLite, api.Config.DataDir
	if api.Config.DatabaseURL != "" {
		open, place = database.OpenPostgres, api.Config.DatabaseURL
	}
	return dbtest.Open(t, open, place, api.Config.Logger)
}
