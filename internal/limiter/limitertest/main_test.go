package limitertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) {
	lt.SeedProperties()
	testserver.Main(m)
}

// openRedis leaves out the background probe, so that a test knows every call that is made.
func openRedis(t *testing.T, url string, now func() time.Time) *redisstore.Store {
	t.Helper()
	store, err := redisstore.New(redisstore.Config{Config: redisconn.Config{URL: url, Timeout: lt.Patience}, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func onBothStores(t *testing.T, test func(t *testing.T, r *lt.Rig)) {
	t.Run("memory", func(t *testing.T) {
		test(t, lt.NewRig(t, func(now func() time.Time) limiter.Store { return memstore.New(memstore.Config{Now: now}) }))
	})
	t.Run("redis", func(t *testing.T) {
		test(t, lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) }))
	})
}

// forEveryAlgorithm runs a test on both stores with each of everyAlgorithm's rules.
func forEveryAlgorithm(t *testing.T, limit int64, test func(t *testing.T, r *lt.Rig, rule algorithm.Rule)) {
	for name, rule := range lt.EveryAlgorithm(limit) {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *lt.Rig) { test(t, r, rule) })
		})
	}
}
