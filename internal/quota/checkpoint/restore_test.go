package checkpoint

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database/dbtest"
)

func TestTenantsTakeTurnsAtBeingRestored(t *testing.T) {
	db := dbtest.SQLite(t)
	k := &Keeper{db: db, now: func() time.Time { return time.UnixMicro(1) }}
	stored := map[string]int{"a": 2, "b-flood": 3*batchSize + 1, "c": 3}
	for tenantID, count := range stored {
		require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
			return tx.Exec(`INSERT INTO tenants (id, name, created_at) VALUES (?, '', 0);
				WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < `+strconv.Itoa(count)+`)
				INSERT INTO checkpoints SELECT '`+tenantID+`', CAST('x' || n AS BLOB), '', 1, 2, 1 FROM numbers`, tenantID).Error
		}))
	}

	var order []string
	visited := map[string]int{}
	require.NoError(t, k.eachPage(t.Context(), func(rows []row) {
		for _, r := range rows {
			order = append(order, r.TenantID)
			visited[r.TenantID]++
		}
	}))
	assert.Equal(t, stored, visited)
	assert.Equal(t, batchSize, slices.Index(order, "c"), "c waits for one page, not for all of the tenant before it")
}
