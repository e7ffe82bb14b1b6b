package redisstore

import (
	"crypto/x509"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func openProbed(t *testing.T, mode, url string, authorities *x509.CertPool) *Store {
	t.Helper()
	store, err := open(redisconn.Config{URL: url, Mode: mode, Authorities: authorities})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// countOn charges one to each of the named counters.
func countOn(owner limiter.Owner, counters ...string) *limiter.Check {
	check := &limiter.Check{Owner: owner}
	for _, name := range counters {
		check.Claims = append(check.Claims, limiter.Claim{Counter: owner.ID(name), Rule: lt.WindowOf(algorithm.MaxAmount, lt.Day), Cost: 1})
	}
	return check
}

func usedOf(t *testing.T, store *Store, owner limiter.Owner, counter string) int64 {
	t.Helper()
	check := countOn(owner, counter)
	check.DryRun = true
	require.NoError(t, lt.DecideAll(store, check))
	return check.Result.Verdicts[0].Used
}

// tallied is a scope under load. Each check charges the counter "total", and may have one of its own.
type tallied struct {
	limiter.Owner
	ownCounters   bool
	sent, decided atomic.Int64
}

func (s *tallied) check(t *testing.T, store *Store) {
	check, number := countOn(s.Owner, "total"), s.sent.Add(1)
	if s.ownCounters {
		check.Claims = append(check.Claims, limiter.Claim{Counter: s.ID("own", strconv.FormatInt(number, 10)), Rule: lt.WindowOf(2, lt.Day), Cost: 1})
	}
	err := lt.DecideAll(store, check)
	assert.Equal(t, err == nil, check.Err == nil, err)
	if err != nil {
		assert.ErrorIs(t, err, limiter.ErrUnavailable)
		return
	}
	s.decided.Add(1)
	if s.ownCounters {
		assert.EqualValues(t, 1, check.Result.Verdicts[1].Used, "charged twice")
	}
}

func (s *tallied) awaitDecisions(t *testing.T) {
	t.Helper()
	want := s.decided.Load() + 20
	require.Eventually(t, func() bool { return s.decided.Load() >= want }, lt.Patience, lt.Poll)
}

// underLoad sends each scope checks from two callers for as long as during runs.
func underLoad(t *testing.T, store *Store, owners []*tallied, during func()) {
	var callers sync.WaitGroup
	var over atomic.Bool
	defer callers.Wait()
	defer over.Store(true)
	for i := range 2 * len(owners) {
		callers.Go(func() {
			for pace := time.Tick(2 * lt.Poll); !over.Load(); <-pace {
				owners[i/2].check(t, store)
			}
		})
	}
	for _, owner := range owners {
		owner.awaitDecisions(t)
	}
	during()
	for _, owner := range owners {
		owner.awaitDecisions(t)
	}
}

func TestSentinelFailoverUnderLoad(t *testing.T) {
	t.Parallel()
	security := testserver.Secured(t)
	servers := testserver.StartSentinel(t, security)
	deadSentinel := "&addr=" + testserver.FreeAddr(t)
	store := openProbed(t, "sentinel", servers.URL()+deadSentinel+"&max_retries=3", security.Authorities)
	assert.Zero(t, store.only().Client.Options().MaxRetries, "a call is never resent")
	owner := &tallied{Owner: lt.FreshOwner(), ownCounters: true}
	var before int64
	underLoad(t, store, []*tallied{owner}, func() {
		servers.FailOver()
		before = owner.decided.Load()
		require.Eventually(t, store.Healthy, lt.Patience, lt.Poll)
	})
	used := usedOf(t, store, owner.Owner, "total")
	assert.Less(t, owner.decided.Load(), owner.sent.Load(), "there was an outage")
	assert.LessOrEqual(t, used, owner.decided.Load()+2, "each caller may have lost one reply")
	assert.GreaterOrEqual(t, used, owner.decided.Load()-before)
}

func TestTLSAndPasswordsAreChecked(t *testing.T) {
	t.Parallel()
	security := testserver.Secured(t)
	sentinel, cluster := testserver.StartSentinel(t, security), testserver.StartCluster(t, security, 1)
	for mode, address := range map[string]string{"single": security.URL(sentinel.Master), "sentinel": sentinel.URL(), "cluster": cluster.URL()} {
		assert.True(t, openProbed(t, mode, address, security.Authorities).Healthy(), mode)
		assert.False(t, openProbed(t, mode, address, x509.NewCertPool()).Healthy(), "%s: an unknown authority", mode)
		for _, password := range []string{security.Password, security.SentinelPassword} {
			if wrong := strings.Replace(address, url.QueryEscape(password[:len("data/")]), "wrong", 1); wrong != address {
				assert.False(t, openProbed(t, mode, wrong, security.Authorities).Healthy(), wrong)
			}
		}
	}
}

func TestWrongURLsNameTheirFault(t *testing.T) {
	addr := testserver.FreeAddr(t)
	for _, wrong := range []struct{ mode, url, says string }{
		{"sentinel", "redis://" + addr, "master_name"},
		{"sentinel", "redis://" + addr + "?master_name=m&route_randomly=true", "every check writes"},
		{"sentinel", "redis://" + addr + "?master_name=m&password=hunter2%zz", "%25"},
		{"sentinel", "redis://" + addr + "?master_name=m&password=a#hunter2", "%23"},
		{"single", "redis://" + addr + "/hunter2@" + addr, "%2F"},
		{"single", "redis://" + addr + "?hunter2@" + addr, "%3F"},
		{"single", "redis://" + addr + "?master_name=m", "master_name"},
		{"cluster", "redis://" + addr + "/2", "database 0"},
	} {
		_, err := open(redisconn.Config{URL: wrong.url, Mode: wrong.mode})
		require.ErrorContains(t, err, wrong.says)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := open(redisconn.Config{URL: "redis://" + addr, Authorities: x509.NewCertPool()})
	assert.ErrorContains(t, err, "rediss://")
}

func TestRedisThatRefusesWritesStaysDownUntilProbesPass(t *testing.T) {
	host, port, _ := strings.Cut(testserver.FreeAddr(t), ":")
	for name, commands := range map[string][2][]any{
		"out of memory": {{"CONFIG", "SET", "maxmemory", 1}, {"CONFIG", "SET", "maxmemory", 0}},
		"read-only":     {{"REPLICAOF", host, port}, {"REPLICAOF", "NO", "ONE"}},
	} {
		t.Run(name, func(t *testing.T) {
			store, owner := openRedis(t, testserver.StartRedis(t).URL(), nil), lt.FreshOwner()
			peek := countOn(owner, "a")
			peek.DryRun = true
			require.NoError(t, store.only().Client.Do(t.Context(), commands[0]...).Err())
			require.ErrorIs(t, lt.DecideAll(store, countOn(owner, "a")), limiter.ErrUnavailable)
			for range 3 {
				assert.ErrorIs(t, lt.DecideAll(store, peek), limiter.ErrUnavailable, "even what would not write")
				store.Probe()
			}
			require.NoError(t, store.only().Client.Do(t.Context(), commands[1]...).Err())
			for range redisconn.ProbesToClose {
				assert.False(t, store.Healthy())
				store.Probe()
			}
			assert.True(t, store.Healthy())
			assert.NoError(t, lt.DecideAll(store, countOn(owner, "a")))
		})
	}
}

func TestCallCutShortByTheQueueIsNoOutage(t *testing.T) {
	server := testserver.StartRedis(t)
	store := openRedis(t, server.URL(), nil)
	store.config.Timeout, store.only().timeout = time.Hour, time.Hour
	server.Freeze()
	for range redisconn.FailuresToOpen {
		j := &job{operations: []operation{asOperation(countOn(lt.FreshOwner(), "a"))}, budget: newBudget(10 * time.Millisecond)}
		require.ErrorIs(t, store.only().batcher.do(j), redisconn.ErrInconclusive)
	}
	server.Thaw()
	assert.True(t, store.Healthy())
	assert.NoError(t, lt.DecideAll(store, countOn(lt.FreshOwner(), "a")))
}

func TestScriptDoesNotStartInTheLastTenthOfATimeout(t *testing.T) {
	store, owner := openRedis(t, testserver.RedisURL(t), (&lt.Clock{}).Now), lt.FreshOwner()
	store.config.Timeout, store.only().timeout = time.Hour, time.Hour
	sendWith := func(left time.Duration) error {
		return store.only().batcher.do(&job{operations: []operation{asOperation(countOn(owner, "a"))}, budget: budget{answerBy: time.Now().Add(left)}})
	}
	require.ErrorIs(t, sendWith(5*time.Minute), errLate)
	assert.Zero(t, usedOf(t, store, owner, "a"))
	require.NoError(t, sendWith(7*time.Minute))
	assert.EqualValues(t, 1, usedOf(t, store, owner, "a"))
}

// A handshake and a call take three round trips, of which two fit in the timeout.
func TestDistantRedisIsConnectedTo(t *testing.T) {
	t.Parallel()
	proxy, url := testserver.StartProxyFor(t, testserver.StartRedis(t).URL())
	require.NoError(t, lt.DecideAll(openRedis(t, url, nil), countOn(lt.FreshOwner(), "loads the script")))
	proxy.Delay(400 * time.Millisecond)
	store, err := New(Config{Config: redisconn.Config{URL: url, Timeout: time.Second}})
	require.NoError(t, err)
	defer store.Close()
	store.Start()
	require.Eventually(t, func() bool {
		return store.Healthy() && lt.DecideAll(store, countOn(lt.FreshOwner(), "a")) == nil
	}, lt.Patience, lt.Poll)
}

// A Cluster of one master answers like a sharding proxy: it has every key, but takes one slot at a time.
func TestShardsBehindOneAddressAreFoundAtStart(t *testing.T) {
	t.Parallel()
	store := openProbed(t, "single", "redis://"+testserver.StartCluster(t, testserver.Security{}, 1).Masters[0].Addr(), nil)
	assert.True(t, store.Healthy())
	checks := []*limiter.Check{countOn(lt.FreshOwner(), "a"), countOn(lt.FreshOwner(), "a"), onBothScopes(lt.FreshOwner(), 1)}
	require.NoError(t, lt.DecideAll(store, checks...))
	assert.True(t, checks[2].Result.Allowed)
}
