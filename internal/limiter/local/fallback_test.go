package local

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// probedRig is a fallback in front of a Redis store that has the probe which ends an outage.
func probedRig(t *testing.T, url string) *lt.Rig {
	r, _, shared := fallbackRig(t, url)
	shared.Start()
	return r
}

// fallbackRig leaves the paying of debts to the test.
func fallbackRig(t *testing.T, url string) (r *lt.Rig, fallback *Fallback, shared *redisstore.Store) {
	r = lt.NewRig(t, func(now func() time.Time) limiter.Store {
		shared = openRedis(t, url, now)
		fallback = NewFallback(shared, oneNode, shared.Reaches, now)
		return fallback
	})
	return r, fallback, shared
}

func awaitHealthy(r *lt.Rig, healthy bool) {
	r.T.Helper()
	require.Eventually(r.T, func() bool {
		check := r.Check(r.Claim(lt.WindowOf(algorithm.MaxAmount, time.Second), 1))
		return r.Store.Healthy() == healthy && r.Decide(check).Degraded != healthy
	}, lt.Patience, lt.Poll)
}

func TestNodeCountsAloneUntilRedisIsBack(t *testing.T) {
	server := testserver.StartRedis(t)
	server.Kill()
	r, rule := probedRig(t, server.URL()), lt.WindowOf(3, lt.Day)
	assert.False(t, r.Store.Healthy())
	assert.Len(t, r.TakeAtOnce(rule, 5), 3)

	server.Restart()
	awaitHealthy(r, true)
	assert.Len(t, r.TakeAtOnce(rule, 5), 3)
}

func TestTicketsInAnOutage(t *testing.T) {
	server := testserver.StartRedis(t)
	r, rule := probedRig(t, server.URL()), lt.SlotsOf(1, time.Minute)
	before := r.Reserve(rule, 1)
	server.Kill()

	_, err := r.Store.Settle(t.Context(), r.Settlement(before, 1))
	require.ErrorIs(t, err, limiter.ErrUnavailable)
	during := r.Reserve(rule, 1)
	assert.True(t, r.Renew(during))
	assert.True(t, r.Settle(during, 0))
	assert.True(t, r.Take(rule, 1).Allowed)
}

func TestRedisThatCannotWriteIsUnhealthy(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	r, client := probedRig(t, url), redis.NewClient(options)
	defer client.Close()
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	awaitHealthy(r, false)
	r.Peek(lt.WindowOf(1, lt.Day), 1)
	assert.False(t, r.Store.Healthy(), "a call that writes nothing proves nothing")
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	awaitHealthy(r, true)
}
