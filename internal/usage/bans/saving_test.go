package bans

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
)

func TestAFullListTakesNoNewBanButUpdatesItsOwn(t *testing.T) {
	db := dbtest.SQLite(t)
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		require.NoError(t, tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('a', 'a', CURRENT_TIMESTAMP)").Error)
		require.NoError(t, database.Insert(tx, "bans", []row{{TenantID: "a", ID: "listed"}}))
		seen := []row{{TenantID: "a", ID: "fits"}, {TenantID: "a", ID: "too many"}, {TenantID: "a", ID: "listed"}, {TenantID: "b", ID: "another's"}}
		kept, err := withinBounds(tx, seen, 2)
		assert.Equal(t, []row{seen[0], seen[2], seen[3]}, kept)
		return err
	}))
}
