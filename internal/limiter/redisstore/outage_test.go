package redisstore

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/local"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestFrozenRedisIsAnsweredLocallyAndChargesNothingLater(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t)
	store := openRedis(t, server.URL(), (&lt.Clock{}).Now)
	node := local.NewFallback(store, func() int64 { return 1 }, store.Reaches, (&lt.Clock{}).Now)
	r, rule, client := lt.RigOn(t, node), lt.WindowOf(10, lt.Day), redisClient(t, server.URL())
	r.Take(rule, 1)
	require.NoError(t, client.ConfigResetStat(t.Context()).Err())

	server.Freeze()
	restore := store.only().giveUpAfter(4 * time.Second) // long enough for a busy machine to send the call
	result := r.Decide(r.Check(r.Claim(rule, 3)))
	assert.True(t, result.Allowed)
	assert.True(t, result.Degraded)
	assert.False(t, node.Healthy())

	server.Thaw()
	restore()
	require.Eventually(t, func() bool {
		return strings.Contains(client.Info(t.Context(), "commandstats").Val(), "cmdstat_evalsha:calls=1,")
	}, lt.Patience, lt.Poll, "the thawed Redis runs what it was sent")
	assert.EqualValues(t, 1, r.Peek(rule, 1).Used)
}

func TestOpenBreakerSendsNothing(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	store := openRedis(t, "redis://"+proxy.Addr(), nil)
	r := lt.RigOn(t, store)
	proxy.Cut()
	for range redisconn.FailuresToOpen {
		store.Probe()
	}
	proxy.Restore()
	assert.ErrorIs(t, lt.DecideAll(store, r.Check(r.Claim(lt.WindowOf(1, lt.Day), 1))), limiter.ErrUnavailable,
		"only a probe finds out that the outage is over")
}
