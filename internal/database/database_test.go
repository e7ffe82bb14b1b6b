package database

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestItTakesTwoLostPingsToRefuseCalls(t *testing.T) {
	proxy, proxiedURL := testserver.StartProxyFor(t, testserver.PostgresURL(t))
	db, err := OpenPostgres(t.Context(), proxiedURL, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer db.Close()
	db.loops.Stop()
	// The driver repeats a handshake, and its own probe of a connection's first reuse, if they fail.
	for range 2 {
		_, err := db.ping(t.Context())
		require.NoError(t, err)
	}

	proxy.DropNextReply()
	db.checkHealth(t.Context())
	assert.True(t, db.Healthy())

	proxy.Cut()
	db.checkHealth(t.Context())
	assert.False(t, db.Healthy())

	proxy.Restore()
	db.checkHealth(t.Context())
	assert.True(t, db.Healthy())
	assert.False(t, db.SteadyFor(time.Hour))
	assert.True(t, db.SteadyFor(0))
}

// leaveNoRoom makes a write to the settings fail with the error that each database gives on a full disk.
func leaveNoRoom(tx *gorm.DB) error {
	if tx.Name() == "sqlite" {
		return tx.Exec("PRAGMA max_page_count = 1").Error
	}
	return tx.Exec(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON settings EXECUTE FUNCTION no_room()`).Error
}

func TestAFullDiskIsNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		require.NoError(t, db.Write(t.Context(), leaveNoRoom))
		_, err := db.Remember(t.Context(), "large", strings.Repeat("x", 1<<20))
		assert.False(t, db.Healthy())
		var shown *fault.Error
		require.ErrorAs(t, err, &shown)
		assert.Equal(t, fault.Unavailable, shown.Kind)
		assert.Contains(t, shown.Detail, "disk is full")
		assert.ErrorIs(t, err, ErrUnavailable, "writers keep their batches for later")
		assert.NoError(t, db.Read(t.Context(), func(db *gorm.DB) error { return db.Find(&[]Setting{}).Error }))
	})
}
