package database

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		require.NoError(t, db.ping(t.Context()))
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
