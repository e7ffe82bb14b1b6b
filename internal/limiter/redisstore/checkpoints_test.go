package redisstore

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// checkpointRig has one quota with 60 used, and its checkpoint.
type checkpointRig struct {
	*lt.Rig
	saved Checkpoint
}

func newCheckpointRig(t *testing.T) *checkpointRig {
	r := &checkpointRig{Rig: lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) })}
	r.Take(lt.DailyQuota, 60)
	r.saved = r.reconcile(Checkpoint{Counter: r.Claim(lt.DailyQuota, 0).Counter})
	require.Equal(t, Checkpoint{r.saved.Counter, 60, lt.Start.Add(lt.Day).UnixMicro(), lt.Start.UnixMicro()}, r.saved)
	return r
}

func (r *checkpointRig) reconcile(saved Checkpoint) Checkpoint {
	readings, err := r.Store.(*Store).Reconcile(r.Owner, []Checkpoint{saved})
	require.NoError(r.T, err)
	return readings[0]
}

func (r *checkpointRig) lose() {
	require.NoError(r.T, r.Store.Reset(r.T.Context(), r.Owner, []limiter.Claim{{Counter: r.saved.Counter}}))
}

func TestCheckpointIsAddedOnceOnTopOfLaterCharges(t *testing.T) {
	r := newCheckpointRig(t)
	assert.Equal(t, r.saved, r.reconcile(r.saved), "nothing new to save")
	r.lose()
	r.Take(lt.DailyQuota, 5)
	var nodes sync.WaitGroup
	for range 8 {
		nodes.Go(func() {
			reading := r.reconcile(r.saved)
			assert.EqualValues(t, 65, reading.Used)
			assert.Greater(t, reading.Version, r.saved.Version)
		})
	}
	nodes.Wait()
	assert.Equal(t, limiter.Verdict{Allowed: true, Used: 66, Reset: lt.Day}, r.Take(lt.DailyQuota, 1))
}

func TestCheckpointOfAnEndedCycleIsNotRestored(t *testing.T) {
	r := newCheckpointRig(t)
	r.At(lt.Day)
	assert.Zero(t, r.reconcile(r.saved).Used)
	r.Take(lt.DailyQuota, 2)
	next := r.reconcile(r.saved)
	assert.EqualValues(t, 2, next.Used)
	assert.Equal(t, lt.Start.Add(2*lt.Day).UnixMicro(), next.Ends)
}

func TestCounterFromAnOldCopyOfRedisCatchesUp(t *testing.T) {
	r := newCheckpointRig(t)
	client, key := redisClient(t, testserver.RedisURL(t)), Key(r.Owner, r.saved.Counter)
	old := client.Get(t.Context(), key).Val()
	r.Take(lt.DailyQuota, 30)
	later := r.reconcile(r.saved)
	require.NoError(t, client.Set(t.Context(), key, old, time.Hour).Err())
	assert.Equal(t, later, r.reconcile(later))
	assert.EqualValues(t, 90, r.Peek(lt.DailyQuota, 1).Used)
}

func TestClearedCounterIgnoresEarlierCheckpoints(t *testing.T) {
	r := newCheckpointRig(t)
	r.lose()
	cleared, err := r.Store.(*Store).Clear(r.Owner, []Checkpoint{r.saved})
	require.NoError(t, err)
	assert.Zero(t, cleared[0].Used)
	assert.Greater(t, cleared[0].Version, r.saved.Version)
	r.Take(lt.DailyQuota, 1)
	assert.EqualValues(t, 1, r.reconcile(r.saved).Used)
}

func TestDamagedCounterGetsItsCheckpointBack(t *testing.T) {
	r := newCheckpointRig(t)
	client := redisClient(t, testserver.RedisURL(t))
	require.NoError(t, client.Set(t.Context(), Key(r.Owner, r.saved.Counter), "oops", 0).Err())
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
