package database

import (
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3/lock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/testserver"
)

var quiet = slog.New(slog.DiscardHandler)

// connect opens a session of the test's own, which lasts until the test ends.
func connect(t *testing.T, address string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func openPostgres(t *testing.T, address string) *DB {
	db, err := OpenPostgres(t.Context(), address, quiet)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestAFullPoolOfSessionsIsNamedAtStart(t *testing.T) {
	t.Parallel()
	pooled := testserver.StartPgBouncer(t, testserver.PostgresURL(t), "session", 1)
	require.NoError(t, connect(t, pooled).Ping(t.Context()), "another node takes the only session")
	_, err := OpenPostgres(t.Context(), pooled+"&connect_timeout=2", quiet)
	assert.ErrorContains(t, err, "pool_mode = transaction")
}

func TestMigratingWaitsForTheLockOfAnEarlierRelease(t *testing.T) {
	t.Parallel()
	address := testserver.PostgresURL(t)
	db, earlier := openPostgres(t, address), connect(t, address)
	_, err := earlier.Exec(t.Context(), "SELECT pg_advisory_lock($1)", lock.DefaultLockID)
	require.NoError(t, err)
	require.ErrorIs(t, db.migrateUnlessLocked(t.Context()), errMigrationLocked)

	require.NoError(t, earlier.Close(t.Context()))
	assert.NoError(t, db.migratePostgres(t.Context()))
}

func TestReadsGoOnWhenALaterReleaseAddsAColumn(t *testing.T) {
	t.Parallel()
	type key struct{ Name string }
	address := testserver.PostgresURL(t)
	db, later := openPostgres(t, address), connect(t, address)
	want := []Setting{{"colour", "red"}}
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error { return tx.Create(&want).Error }))

	for _, column := range []string{"first", "second"} {
		_, err := later.Exec(t.Context(), "ALTER TABLE settings ADD COLUMN "+column+" TEXT")
		require.NoError(t, err)
		assert.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error {
			var found []Setting
			err := tx.Where("name = ?", "colour").Find(&found).Error
			assert.Equal(t, want, found)
			return err
		}))
		assert.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error {
			found, err := Lookup[Setting](tx, "settings", []key{{"colour"}})
			assert.Equal(t, want, found)
			return err
		}))
	}
}
