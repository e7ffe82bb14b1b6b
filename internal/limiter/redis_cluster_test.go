package limiter

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// scopeOn finds a scope on one of the masters of a test Cluster.
func scopeOn(servers *testserver.Cluster, master int) Scope {
	masters := len(servers.Masters)
	for {
		if scope := freshScope(); scope.slot() >= master*slotCount/masters && scope.slot() < (master+1)*slotCount/masters {
			return scope
		}
	}
}

// openCluster probes once, to read the map, and leaves further probes to the test.
func openCluster(t *testing.T, url string) *Redis {
	t.Helper()
	store, err := newRedis(RedisConfig{URL: url, Mode: "cluster", Timeout: patience, Now: (&testClock{}).Now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	store.probe()
	return store
}

func probeUntilHealthy(t *testing.T, store *Redis) {
	t.Helper()
	require.Eventually(t, func() bool { store.probe(); return store.Healthy() }, patience, 10*poll)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	servers := testserver.StartCluster(t, testserver.Security{}, 2)
	for name, test := range map[string]func(*testing.T, *testserver.Cluster, *Redis){
		"slots are Redis's":            slotsAreRedisOwn,
		"many scopes without a script": manyScopesAfterScriptFlush,
		"tickets":                      ticketsOnEachShard,
		"frozen shard":                 frozenShardDegradesOnlyItsScopes,
		"full shard":                   probeWritesOnEachShard,
		"migrating slot":               migratingSlotDegradesAlone,
		"reshard under load":           reshardUnderLoad,
	} {
		t.Run(name, func(t *testing.T) {
			store := openCluster(t, servers.URL())
			probeUntilHealthy(t, store)
			test(t, servers, store)
		})
	}
}

func slotsAreRedisOwn(t *testing.T, servers *testserver.Cluster, _ *Redis) {
	for range 100 {
		scope := freshScope()
		require.EqualValues(t, servers.Do(0, "CLUSTER", "KEYSLOT", scope.redisKey(scope.ID("{a}"))), scope.slot())
	}
}

func manyScopesAfterScriptFlush(t *testing.T, servers *testserver.Cluster, store *Redis) {
	const scopes, rounds = 150, 4
	var checks []*Check
	for i := range scopes * rounds {
		scope := freshScope()
		if i >= scopes {
			scope = checks[i-scopes].Scope
		}
		checks = append(checks, countOn(scope, "a", "b"))
	}
	// Behind a call in flight, the runs of a piece go in one pipeline, which is the first to miss the script.
	for _, master := range store.cluster.slots.Load().masters {
		master.batcher.send = func(jobs []*job) error {
			assert.NoError(t, master.client.ScriptFlush(t.Context()).Err())
			return master.send(jobs)
		}
	}
	require.NoError(t, store.Decide(t.Context(), checks...))
	for i, check := range checks {
		require.EqualValues(t, i/scopes+1, check.Result.Verdicts[1].Used)
	}
	assert.Positive(t, servers.Do(1, "DBSIZE"))
}

func ticketsOnEachShard(t *testing.T, servers *testserver.Cluster, store *Redis) {
	for master := range servers.Masters {
		r, rule := rigOn(t, store), slotsOf(1, time.Minute)
		r.scope = scopeOn(servers, master)
		held := r.reserve(rule, 1)
		assert.True(t, r.renew(held))
		assert.False(t, r.take(rule, 1).Allowed)
		assert.True(t, r.settle(held, 0))
		assert.True(t, r.take(rule, 1).Allowed)
	}
}

func frozenShardDegradesOnlyItsScopes(t *testing.T, servers *testserver.Cluster, store *Redis) {
	frozen, well := scopeOn(servers, 0), scopeOn(servers, 1)
	var checks []*Check
	for range 2 * maxJobKeys {
		checks = append(checks, countOn(frozen, "a"), countOn(well, "a"))
	}
	servers.Masters[0].Freeze()
	restore := store.cluster.slots.Load().ofSlot[frozen.slot()].giveUpAfter(time.Second)
	assert.ErrorIs(t, store.Decide(t.Context(), checks...), ErrUnavailable)
	restore()
	for _, check := range checks {
		assert.Equal(t, check.Scope == well, check.Result.decided)
	}
	assert.EqualValues(t, 1, store.Stats().Failures, "the batch's later pieces did not wait again")
	assert.False(t, store.Healthy())
	assert.EqualValues(t, 2*maxJobKeys, usedOf(t, store, well, "a"))

	servers.Masters[0].Thaw()
	probeUntilHealthy(t, store)
	assert.Zero(t, usedOf(t, store, frozen, "a"))
}

func probeWritesOnEachShard(t *testing.T, servers *testserver.Cluster, store *Redis) {
	for master := range servers.Masters {
		servers.Do(master, "CONFIG", "SET", "maxmemory", 1)
		store.probe()
		assert.False(t, store.Healthy())
		assert.NoError(t, store.Decide(t.Context(), countOn(scopeOn(servers, 1-master), "a")))
		servers.Do(master, "CONFIG", "SET", "maxmemory", 0)
		probeUntilHealthy(t, store)
	}
}

// moveBack leaves the slots as the next test expects them.
func moveBack(servers *testserver.Cluster, scope Scope) {
	servers.MoveSlot(scope.slot(), 1, 0, func() {})
}

func migratingSlotDegradesAlone(t *testing.T, servers *testserver.Cluster, store *Redis) {
	moving, staying := scopeOn(servers, 0), scopeOn(servers, 0)
	for staying.slot() == moving.slot() {
		staying = scopeOn(servers, 0)
	}
	require.NoError(t, store.Decide(t.Context(), countOn(moving, "old")))
	servers.MoveSlot(moving.slot(), 0, 1, func() {
		for range 2 * failuresToOpen {
			split, other := countOn(moving, "old", "absent"), countOn(staying, "a")
			assert.ErrorContains(t, store.Decide(t.Context(), split, other), "TRYAGAIN")
			assert.False(t, split.Result.decided)
			assert.True(t, other.Result.decided)
		}
		assert.NoError(t, store.Decide(t.Context(), countOn(moving, "new")), "ASK is followed")
	})
	defer moveBack(servers, moving)
	assert.True(t, store.Healthy())
	assert.Zero(t, store.Stats().Failures)
	assert.EqualValues(t, 1, usedOf(t, store, moving, "old"), "MOVED is followed")
	assert.EqualValues(t, 2, usedOf(t, store, moving, "new"))

	require.Eventually(t, func() bool {
		store.cluster.stale.Store(true) // the first node asked may not have heard yet
		store.probe()
		return store.cluster.slots.Load().ofSlot[moving.slot()].client.Options().Addr == servers.Masters[1].Addr()
	}, patience, poll)
}

func reshardUnderLoad(t *testing.T, servers *testserver.Cluster, _ *Redis) {
	store := openProbed(t, "cluster", servers.URL(), nil)
	// The first has one key, which can always be found. The second's new keys cannot be.
	scopes := []*tallied{{Scope: scopeOn(servers, 0)}, {Scope: scopeOn(servers, 0), ownCounters: true}}
	underLoad(t, store, scopes, func() {
		for _, scope := range scopes {
			servers.MoveSlot(scope.slot(), 0, 1, func() {
				sent := scope.sent.Load()
				require.Eventually(t, func() bool { return scope.sent.Load() > sent+10 }, patience, poll)
			})
			moveBack(servers, scope.Scope)
		}
	})
	for _, scope := range scopes {
		assert.Equal(t, scope.decided.Load(), usedOf(t, store, scope.Scope, "total"))
	}
	assert.Less(t, scopes[1].decided.Load(), scopes[1].sent.Load())
	assert.Zero(t, store.Stats().Failures)
}

func TestClusterFailoverUnderLoad(t *testing.T) {
	t.Parallel()
	security := testserver.Secured(t)
	servers := testserver.StartCluster(t, security, 3)
	servers.AddReplica(0)
	store := openProbed(t, "cluster", servers.URL(), security.Authorities)
	lost, well := &tallied{Scope: scopeOn(servers, 0), ownCounters: true}, &tallied{Scope: scopeOn(servers, 1), ownCounters: true}
	var before int64
	underLoad(t, store, []*tallied{lost, well}, func() {
		servers.FailOver(0) // the only node that the URL names
		before = lost.decided.Load()
		require.Eventually(t, store.Healthy, patience, poll)
	})
	used := usedOf(t, store, lost.Scope, "total")
	assert.Less(t, lost.decided.Load(), lost.sent.Load(), "there was an outage")
	assert.LessOrEqual(t, used, lost.decided.Load()+2, "each caller may have lost one reply")
	assert.GreaterOrEqual(t, used, lost.decided.Load()-before-2)
	assert.Equal(t, well.decided.Load(), usedOf(t, store, well.Scope, "total"))
}

func TestClusterThatIsAbsentAtStartAndThenLosesAReply(t *testing.T) {
	t.Parallel()
	servers := testserver.StartCluster(t, testserver.Security{}, 1)
	proxy := testserver.StartProxy(t, servers.Masters[0].Addr())
	_, port, _ := net.SplitHostPort(proxy.Addr())
	servers.Do(0, "CONFIG", "SET", "cluster-announce-port", port)
	proxy.Cut()
	store, scope := openCluster(t, "redis://"+proxy.Addr()+"?max_redirects=3&max_retries=3"), freshScope()
	assert.False(t, store.Healthy())
	assert.ErrorIs(t, store.Decide(t.Context(), countOn(scope, "a")), ErrUnavailable)
	assert.ErrorIs(t, store.Reset(t.Context(), scope, nil), ErrUnavailable)

	proxy.Restore()
	probeUntilHealthy(t, store)
	proxy.DropNextReply()
	require.ErrorIs(t, store.Decide(t.Context(), countOn(scope, "a")), ErrUnavailable)
	assert.EqualValues(t, 1, usedOf(t, store, scope, "a"))
}
