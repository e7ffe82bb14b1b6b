package redisstore

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func slotOf(owner limiter.Owner) int {
	return redisconn.Slot(hashTag(owner))
}

// ownerOn finds an owner on one of the masters of a test Cluster.
func ownerOn(servers *testserver.Cluster, master int) limiter.Owner {
	masters := len(servers.Masters)
	for {
		if owner := lt.FreshOwner(); slotOf(owner) >= master*redisconn.SlotCount/masters && slotOf(owner) < (master+1)*redisconn.SlotCount/masters {
			return owner
		}
	}
}

// openCluster probes once, to read the map, and leaves further probes to the test.
func openCluster(t *testing.T, url string) *Store {
	t.Helper()
	store, err := New(Config{Config: redisconn.Config{URL: url, Mode: "cluster", Timeout: lt.Patience}, Now: (&lt.Clock{}).Now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	store.Probe()
	return store
}

func probeUntilHealthy(t *testing.T, store *Store) {
	t.Helper()
	require.Eventually(t, func() bool { store.Probe(); return store.Healthy() }, lt.Patience, 10*lt.Poll)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	servers := testserver.StartCluster(t, testserver.Security{}, 2)
	for name, test := range map[string]func(*testing.T, *testserver.Cluster, *Store){
		"slots are Redis's":                     slotsAreRedisOwn,
		"many scopes without a script":          manyScopesAfterScriptFlush,
		"tenant's limit under contention":       bothScopesUnderContention,
		"tenant's shard frozen":                 ownersPartIsGivenBackIfTheTenantsFails,
		"a refused check leaves a warm-up cold": refusedCheckLeavesAWarmUpCold,
		"a half-decided idempotency key":        halfDecidedKeyIsSoonFree,
		"a shed second part":                    shedSecondPartIsGivenBack,
		"a ticket of the owner alone":           ownersTicketLeavesNothingWithTheTenant,
		"tickets":                               ticketsOnEachShard,
		"frozen shard":                          frozenShardDegradesOnlyItsScopes,
		"full shard":                            probeWritesOnEachShard,
		"migrating slot":                        migratingSlotDegradesAlone,
		"reshard under load":                    reshardUnderLoad,
	} {
		t.Run(name, func(t *testing.T) {
			store := openCluster(t, servers.URL())
			probeUntilHealthy(t, store)
			test(t, servers, store)
		})
	}
}

func slotsAreRedisOwn(t *testing.T, servers *testserver.Cluster, _ *Store) {
	for range 100 {
		owner := lt.FreshOwner()
		require.EqualValues(t, servers.Do(0, "CLUSTER", "KEYSLOT", Key(owner, owner.ID("{a}"))), slotOf(owner))
	}
}

func manyScopesAfterScriptFlush(t *testing.T, servers *testserver.Cluster, store *Store) {
	const owners, rounds = 150, 4
	var checks []*limiter.Check
	for i := range owners * rounds {
		owner := lt.FreshOwner()
		if i >= owners {
			owner = checks[i-owners].Owner
		}
		checks = append(checks, countOn(owner, "a", "b"))
	}
	// Behind a call in flight, the runs of a piece go in one pipeline, which is the first to miss the script.
	for _, master := range store.servers.Masters() {
		master.batcher.send = func(jobs []*job) error {
			assert.NoError(t, master.Client.ScriptFlush(t.Context()).Err())
			return master.send(jobs)
		}
	}
	require.NoError(t, lt.DecideAll(store, checks...))
	for i, check := range checks {
		require.EqualValues(t, i/owners+1, check.Result.Verdicts[1].Used)
	}
	assert.Positive(t, servers.Do(1, "DBSIZE"))
}

func ticketsOnEachShard(t *testing.T, servers *testserver.Cluster, store *Store) {
	for master := range servers.Masters {
		r, rule := lt.RigOn(t, store), lt.SlotsOf(1, time.Minute)
		r.Owner = ownerOn(servers, master)
		held := r.Reserve(rule, 1)
		assert.True(t, r.Renew(held))
		assert.False(t, r.Take(rule, 1).Allowed)
		assert.True(t, r.Settle(held, 0))
		assert.True(t, r.Take(rule, 1).Allowed)
	}
}

func frozenShardDegradesOnlyItsScopes(t *testing.T, servers *testserver.Cluster, store *Store) {
	frozen, well := ownerOn(servers, 0), ownerOn(servers, 1)
	var checks []*limiter.Check
	for range 2 * maxJobKeys {
		checks = append(checks, countOn(frozen, "a"), countOn(well, "a"))
	}
	servers.Masters[0].Freeze()
	restore := store.servers.At(slotOf(frozen)).giveUpAfter(time.Second)
	assert.ErrorIs(t, lt.DecideAll(store, checks...), limiter.ErrUnavailable)
	restore()
	for _, check := range checks {
		assert.Equal(t, check.Owner == well, check.Err == nil)
	}
	assert.EqualValues(t, 1, store.Stats().Failures, "the batch's later pieces did not wait again")
	assert.False(t, store.Healthy())
	assert.EqualValues(t, 2*maxJobKeys, usedOf(t, store, well, "a"))

	servers.Masters[0].Thaw()
	probeUntilHealthy(t, store)
	assert.Zero(t, usedOf(t, store, frozen, "a"))
}

func probeWritesOnEachShard(t *testing.T, servers *testserver.Cluster, store *Store) {
	for master := range servers.Masters {
		servers.Do(master, "CONFIG", "SET", "maxmemory", 1)
		store.Probe()
		assert.False(t, store.Healthy())
		assert.NoError(t, lt.DecideAll(store, countOn(ownerOn(servers, 1-master), "a")))
		servers.Do(master, "CONFIG", "SET", "maxmemory", 0)
		probeUntilHealthy(t, store)
	}
}

// moveBack leaves the slots as the next test expects them.
func moveBack(servers *testserver.Cluster, owner limiter.Owner) {
	servers.MoveSlot(slotOf(owner), 1, 0, func() {})
}

func migratingSlotDegradesAlone(t *testing.T, servers *testserver.Cluster, store *Store) {
	moving, staying := ownerOn(servers, 0), ownerOn(servers, 0)
	for slotOf(staying) == slotOf(moving) {
		staying = ownerOn(servers, 0)
	}
	require.NoError(t, lt.DecideAll(store, countOn(moving, "old")))
	servers.MoveSlot(slotOf(moving), 0, 1, func() {
		for range 2 * redisconn.FailuresToOpen {
			split, other := countOn(moving, "old", "absent"), countOn(staying, "a")
			assert.ErrorContains(t, lt.DecideAll(store, split, other), "TRYAGAIN")
			assert.False(t, split.Err == nil)
			assert.True(t, other.Err == nil)
		}
		assert.NoError(t, lt.DecideAll(store, countOn(moving, "new")), "ASK is followed")
	})
	defer moveBack(servers, moving)
	assert.True(t, store.Healthy())
	assert.Zero(t, store.Stats().Failures)
	assert.EqualValues(t, 1, usedOf(t, store, moving, "old"), "MOVED is followed")
	assert.EqualValues(t, 2, usedOf(t, store, moving, "new"))

	require.Eventually(t, func() bool {
		store.servers.MarkStale() // the first node asked may not have heard yet
		store.Probe()
		return store.servers.At(slotOf(moving)).Client.Options().Addr == servers.Masters[1].Addr()
	}, lt.Patience, lt.Poll)
}

func reshardUnderLoad(t *testing.T, servers *testserver.Cluster, _ *Store) {
	store := openProbed(t, "cluster", servers.URL(), nil)
	// The first has one key, which can always be found. The second's new keys cannot be.
	owners := []*tallied{{Owner: ownerOn(servers, 0)}, {Owner: ownerOn(servers, 0), ownCounters: true}}
	underLoad(t, store, owners, func() {
		for _, owner := range owners {
			servers.MoveSlot(slotOf(owner.Owner), 0, 1, func() {
				sent := owner.sent.Load()
				require.Eventually(t, func() bool { return owner.sent.Load() > sent+10 }, lt.Patience, lt.Poll)
			})
			moveBack(servers, owner.Owner)
		}
	})
	for _, owner := range owners {
		assert.Equal(t, owner.decided.Load(), usedOf(t, store, owner.Owner, "total"))
	}
	assert.Less(t, owners[1].decided.Load(), owners[1].sent.Load())
	assert.Zero(t, store.Stats().Failures)
}

func TestClusterFailoverUnderLoad(t *testing.T) {
	t.Parallel()
	security := testserver.Secured(t)
	servers := testserver.StartCluster(t, security, 3)
	servers.AddReplica(0)
	store := openProbed(t, "cluster", servers.URL(), security.Authorities)
	lost, well := &tallied{Owner: ownerOn(servers, 0), ownCounters: true}, &tallied{Owner: ownerOn(servers, 1), ownCounters: true}
	var before int64
	underLoad(t, store, []*tallied{lost, well}, func() {
		servers.FailOver(0) // the only node that the URL names
		before = lost.decided.Load()
		require.Eventually(t, store.Healthy, lt.Patience, lt.Poll)
	})
	used := usedOf(t, store, lost.Owner, "total")
	assert.Less(t, lost.decided.Load(), lost.sent.Load(), "there was an outage")
	assert.LessOrEqual(t, used, lost.decided.Load()+2, "each caller may have lost one reply")
	assert.GreaterOrEqual(t, used, lost.decided.Load()-before-2)
	assert.Equal(t, well.decided.Load(), usedOf(t, store, well.Owner, "total"))
}

func TestClusterThatIsAbsentAtStartAndThenLosesAReply(t *testing.T) {
	t.Parallel()
	servers := testserver.StartCluster(t, testserver.Security{}, 1)
	proxy := testserver.StartProxy(t, servers.Masters[0].Addr())
	_, port, _ := net.SplitHostPort(proxy.Addr())
	servers.Do(0, "CONFIG", "SET", "cluster-announce-port", port)
	proxy.Cut()
	store, owner := openCluster(t, "redis://"+proxy.Addr()+"?max_redirects=3&max_retries=3"), lt.FreshOwner()
	assert.False(t, store.Healthy())
	assert.ErrorIs(t, lt.DecideAll(store, countOn(owner, "a")), limiter.ErrUnavailable)
	assert.ErrorIs(t, store.Reset(t.Context(), owner, nil), limiter.ErrUnavailable)

	proxy.Restore()
	probeUntilHealthy(t, store)
	proxy.DropNextReply()
	require.ErrorIs(t, lt.DecideAll(store, countOn(owner, "a")), limiter.ErrUnavailable)
	assert.EqualValues(t, 1, usedOf(t, store, owner, "a"))
}
