package limiter

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func openTiered(t *testing.T, url string, now func() time.Time) *Tiered {
	tiered := NewTiered(openRedis(t, url, now))
	t.Cleanup(func() { _ = tiered.Close() })
	return tiered
}

// probedRig is a whole node, with the probe that ends an outage.
func probedRig(t *testing.T, url string) *rig {
	return newRig(t, func(now func() time.Time) Store {
		shared, err := OpenRedis(RedisConfig{URL: url, Timeout: patience, Now: now})
		require.NoError(t, err)
		tiered := NewTiered(shared)
		t.Cleanup(func() { _ = tiered.Close() })
		return tiered
	})
}

func (r *rig) awaitHealthy(healthy bool) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		check := r.check(r.claim(windowOf(MaxAmount, time.Second), 1))
		return r.store.Healthy() == healthy && r.decide(check).Degraded != healthy
	}, patience, poll)
}

func TestFrozenRedisIsAnsweredLocallyAndChargesNothingLater(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t)
	node := openTiered(t, server.URL(), (&testClock{}).Now)
	r, rule, client := rigOn(t, node), windowOf(10, day), redisClient(t, server.URL())
	r.take(rule, 1)
	require.NoError(t, client.ConfigResetStat(t.Context()).Err())

	server.Freeze()
	restore := node.shared.giveUpAfter(4 * time.Second) // long enough for a busy machine to send the call
	result := r.decide(r.check(r.claim(rule, 3)))
	assert.True(t, result.Allowed)
	assert.True(t, result.Degraded)
	assert.False(t, node.Healthy())

	server.Thaw()
	restore()
	require.Eventually(t, func() bool {
		return strings.Contains(client.Info(t.Context(), "commandstats").Val(), "cmdstat_evalsha:calls=1,")
	}, patience, poll, "the thawed Redis runs what it was sent")
	assert.EqualValues(t, 1, r.peek(rule, 1).Used)
}

func TestOpenBreakerSendsNothing(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	store := openRedis(t, "redis://"+proxy.Addr(), nil)
	r := rigOn(t, store)
	proxy.Cut()
	for range failuresToOpen {
		store.probe()
	}
	proxy.Restore()
	assert.ErrorIs(t, store.Decide(t.Context(), r.check(r.claim(windowOf(1, day), 1))), ErrUnavailable,
		"only a probe finds out that the outage is over")
}

func TestNodeCountsAloneUntilRedisIsBack(t *testing.T) {
	server := testserver.StartRedis(t)
	server.Kill()
	r, rule := probedRig(t, server.URL()), windowOf(3, day)
	assert.False(t, r.store.Healthy())
	assert.Len(t, r.takeAtOnce(rule, 5), 3)

	server.Restart()
	r.awaitHealthy(true)
	assert.Len(t, r.takeAtOnce(rule, 5), 3)
}

func TestTicketsInAnOutage(t *testing.T) {
	server := testserver.StartRedis(t)
	r, rule := probedRig(t, server.URL()), slotsOf(1, time.Minute)
	before := r.reserve(rule, 1)
	server.Kill()

	_, err := r.store.Settle(t.Context(), before.ticket, nil)
	require.ErrorIs(t, err, ErrUnavailable)
	during := r.reserve(rule, 1)
	assert.True(t, r.renew(during))
	assert.True(t, r.settle(during, 0))
	assert.True(t, r.take(rule, 1).Allowed)
}

func TestRedisThatCannotWriteIsUnhealthy(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	r, client := probedRig(t, url), redisClient(t, url)
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	r.awaitHealthy(false)
	r.peek(windowOf(1, day), 1)
	assert.False(t, r.store.Healthy(), "a call that writes nothing proves nothing")
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	r.awaitHealthy(true)
}
