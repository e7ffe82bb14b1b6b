package limiter

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

var dailyQuota = Rule{Algorithm: CalendarWindow, Limit: 100, Calendar: Calendar{Cycle: Day}}

// checkpointRig has one quota with 60 used, and its checkpoint.
type checkpointRig struct {
	*rig
	saved Checkpoint
}

func newCheckpointRig(t *testing.T) *checkpointRig {
	r := &checkpointRig{rig: newRig(t, func(now func() time.Time) Store { return openRedis(t, testserver.RedisURL(t), now) })}
	r.take(dailyQuota, 60)
	r.saved = r.reconcile(Checkpoint{Counter: r.claim(dailyQuota, 0).Counter})
	require.Equal(t, Checkpoint{r.saved.Counter, 60, start.Add(day).UnixMicro(), start.UnixMicro()}, r.saved)
	return r
}

func (r *checkpointRig) reconcile(saved Checkpoint) Checkpoint {
	readings, err := r.store.(*Redis).Reconcile(r.scope, []Checkpoint{saved})
	require.NoError(r.t, err)
	return readings[0]
}

func (r *checkpointRig) lose() {
	require.NoError(r.t, r.store.Reset(r.t.Context(), r.scope, []ID{r.saved.Counter}))
}

func TestCheckpointIsAddedOnceOnTopOfLaterCharges(t *testing.T) {
	r := newCheckpointRig(t)
	assert.Equal(t, r.saved, r.reconcile(r.saved), "nothing new to save")
	r.lose()
	r.take(dailyQuota, 5)
	var nodes sync.WaitGroup
	for range 8 {
		nodes.Go(func() {
			reading := r.reconcile(r.saved)
			assert.EqualValues(t, 65, reading.Used)
			assert.Greater(t, reading.Version, r.saved.Version)
		})
	}
	nodes.Wait()
	assert.Equal(t, Verdict{Allowed: true, Used: 66, Reset: day}, r.take(dailyQuota, 1))
}

func TestCheckpointOfAnEndedCycleIsNotRestored(t *testing.T) {
	r := newCheckpointRig(t)
	r.at(day)
	assert.Zero(t, r.reconcile(r.saved).Used)
	r.take(dailyQuota, 2)
	next := r.reconcile(r.saved)
	assert.EqualValues(t, 2, next.Used)
	assert.Equal(t, start.Add(2*day).UnixMicro(), next.Ends)
}

func TestCounterFromAnOldCopyOfRedisCatchesUp(t *testing.T) {
	r := newCheckpointRig(t)
	client, key := redisClient(t, testserver.RedisURL(t)), r.scope.redisKey(r.saved.Counter)
	old := client.Get(t.Context(), key).Val()
	r.take(dailyQuota, 30)
	later := r.reconcile(r.saved)
	require.NoError(t, client.Set(t.Context(), key, old, time.Hour).Err())
	assert.Equal(t, later, r.reconcile(later))
	assert.EqualValues(t, 90, r.peek(dailyQuota, 1).Used)
}

func TestClearedCounterIgnoresEarlierCheckpoints(t *testing.T) {
	r := newCheckpointRig(t)
	r.lose()
	cleared, err := r.store.(*Redis).Clear(r.scope, []Checkpoint{r.saved})
	require.NoError(t, err)
	assert.Zero(t, cleared[0].Used)
	assert.Greater(t, cleared[0].Version, r.saved.Version)
	r.take(dailyQuota, 1)
	assert.EqualValues(t, 1, r.reconcile(r.saved).Used)
}

func TestDamagedCounterGetsItsCheckpointBack(t *testing.T) {
	r := newCheckpointRig(t)
	client := redisClient(t, testserver.RedisURL(t))
	require.NoError(t, client.Set(t.Context(), r.scope.redisKey(r.saved.Counter), "oops", 0).Err())
	assert.Equal(t, r.saved, r.reconcile(r.saved))
}

func TestEachWatchSeesEachLossOnce(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	store := openRedis(t, url, nil)
	watches := []*LossWatch{store.NewLossWatch(), store.NewLossWatch()}
	for range 2 {
		for _, watch := range watches {
			assert.True(t, watch.Lost())
			assert.False(t, watch.Lost())
		}
		require.NoError(t, redisClient(t, url).FlushAll(t.Context()).Err())
	}
}
