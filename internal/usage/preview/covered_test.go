package preview

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestOnlyBlocksThatOneGapCoversAreDeleted(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { testBlocksWithinGaps(t, dbtest.SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { testBlocksWithinGaps(t, dbtest.Postgres(t, testserver.PostgresURL(t))) })
}

func testBlocksWithinGaps(t *testing.T, db *database.DB) {
	stay := []row{
		{"a", "gap of p", "p", 10, 20, 0, nil},
		{"a", "short gap inside it", "p", 11, 12, 0, nil},
		{"a", "gap of every plan", everyPlan, 40, 50, 0, nil},
		{"a", "gap that a trim left", "p", 0, 5, 0, nil},
		{"a", "within the trim's", "p", 1, 2, 1, nil},
		{"a", "starts before", "p", 9, 15, 1, nil},
		{"a", "ends after", "p", 15, 21, 1, nil},
		{"a", "of another plan", "q", 12, 13, 1, nil},
		{"b", "of another tenant", "p", 41, 42, 1, nil},
	}
	covered := []row{{"a", "exactly", "p", 10, 20, 1, nil}, {"a", "inside", "p", 13, 14, 1, nil}, {"a", "by every plan's", "q", 41, 50, 1, nil}}
	var want, left []string
	for _, r := range stay {
		want = append(want, r.ID)
	}
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		require.NoError(t, tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('a', 'a', CURRENT_TIMESTAMP), ('b', 'b', CURRENT_TIMESTAMP)").Error)
		require.NoError(t, database.Insert(tx, table, append(covered, stay...)))
		require.NoError(t, deleteWithinGaps(tx, "a"))
		return tx.Table(table).Pluck("id", &left).Error
	}))
	assert.ElementsMatch(t, want, left)
}
