package database

import (
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func onBoth(t *testing.T, test func(t *testing.T, db *DB)) {
	t.Parallel()
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			open, where := OpenSQLite, t.TempDir()
			if name == "postgres" {
				open, where = OpenPostgres, testserver.PostgresURL(t)
			}
			db, err := open(t.Context(), where, slog.New(slog.DiscardHandler))
			require.NoError(t, err)
			defer db.Close()
			test(t, db)
		})
	}
}

func TestManyRowsAreInsertedUpdatedAndDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		insert := func(rows ...Setting) {
			require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
				return Insert(tx, "settings", rows, Upsert("name", "excluded.value > settings.value", "value"))
			}))
		}
		many := make([]Setting, changeRows+100)
		for i := range many {
			many[i] = Setting{Name: strconv.Itoa(i), Value: "b"}
		}
		insert(many...)
		insert()
		insert(Setting{"1", "a"}, Setting{"2030", "c"})
		require.NoError(t, db.DeleteAll(t.Context(), "settings", "name, value", gorm.Expr("value = ?", "b")))

		var left []Setting
		require.NoError(t, db.Read(t.Context(), func(db *gorm.DB) error { return db.Find(&left).Error }))
		assert.Equal(t, []Setting{{"2030", "c"}}, left)
	})
}

func TestRowsOfDeletedTenantsAreLeftOut(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
			require.NoError(t, tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('a', 'a', ?)", time.Now()).Error)
			rows := []string{"a2", "b1", "a1"}
			kept, err := WithoutDeletedTenants(tx, rows, func(row string) string { return row[:1] })
			assert.Equal(t, []string{"a2", "a1"}, kept)
			assert.Equal(t, []string{"a2", "b1", "a1"}, rows, "the next try needs the rows as they were")
			return err
		}))
	})
}

func TestRowsOfManyTenantsAreLookedUpByTheirKeys(t *testing.T) {
	type key struct {
		TenantID string
		Counter  []byte
	}
	type checkpoint struct {
		TenantID, Owner       string
		Counter               []byte
		Used, EndsAt, Version int64
	}
	onBoth(t, func(t *testing.T, db *DB) {
		rows := []checkpoint{{TenantID: "a", Counter: []byte{0, 1}, Used: 1}, {TenantID: "b", Counter: []byte{0, 1}, Used: 2}, {TenantID: "b", Counter: []byte{0, 2}, Used: 3}}
		keys := append(make([]key, sqliteLookupRows-1), key{"a", []byte{0, 1}}, key{"a", []byte{0, 2}}, key{"b", []byte{0, 2}})
		require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
			require.NoError(t, tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('a', 'a', ?), ('b', 'b', ?)", time.Now(), time.Now()).Error)
			require.NoError(t, Insert(tx, "checkpoints", rows))
			found, err := Lookup[checkpoint](tx, "checkpoints", keys)
			assert.ElementsMatch(t, []checkpoint{rows[0], rows[2]}, found)
			return err
		}))
	})
}
