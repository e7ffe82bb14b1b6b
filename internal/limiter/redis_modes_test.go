package limiter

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

	"github.com/headgate-quota/headgate/internal/testserver"
)

// openProbed has the background probe, and a clock that stands still.
func openProbed(t *testing.T, mode, url string, authorities *x509.CertPool) *Redis {
	t.Helper()
	store, err := OpenRedis(RedisConfig{URL: url, Mode: mode, Authorities: authorities, Timeout: patience, Now: (&testClock{}).Now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// countOn charges one to each of the named counters.
func countOn(scope Scope, counters ...string) *Check {
	check := &Check{Scope: scope}
	for _, name := range counters {
		check.Claims = append(check.Claims, Claim{Counter: scope.ID(name), Rule: windowOf(MaxAmount, day), Cost: 1})
	}
	return check
}

func usedOf(t *testing.T, store *Redis, scope Scope, counter string) int64 {
	t.Helper()
	check := countOn(scope, counter)
	check.DryRun = true
	require.NoError(t, store.Decide(t.Context(), check))
	return check.Result.Verdicts[0].Used
}

// tallied is a scope under load. Each check charges the counter "total", and may have one of its own.
type tallied struct {
	Scope
	ownCounters   bool
	sent, decided atomic.Int64
}

func (s *tallied) check(t *testing.T, store *Redis) {
	check, number := countOn(s.Scope, "total"), s.sent.Add(1)
	if s.ownCounters {
		check.Claims = append(check.Claims, Claim{Counter: s.ID("own", strconv.FormatInt(number, 10)), Rule: windowOf(2, day), Cost: 1})
	}
	err := store.Decide(t.Context(), check)
	assert.Equal(t, err == nil, check.Result.decided, err)
	if err != nil {
		assert.ErrorIs(t, err, ErrUnavailable)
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
	require.Eventually(t, func() bool { return s.decided.Load() >= want }, patience, poll)
}

// underLoad sends each scope checks from two callers for as long as during runs.
func underLoad(t *testing.T, store *Redis, scopes []*tallied, during func()) {
	var callers sync.WaitGroup
	var over atomic.Bool
	defer callers.Wait()
	defer over.Store(true)
	for i := range 2 * len(scopes) {
		callers.Go(func() {
			for pace := time.Tick(2 * poll); !over.Load(); <-pace {
				scopes[i/2].check(t, store)
			}
		})
	}
	for _, scope := range scopes {
		scope.awaitDecisions(t)
	}
	during()
	for _, scope := range scopes {
		scope.awaitDecisions(t)
	}
}

func TestSentinelFailoverUnderLoad(t *testing.T) {
	t.Parallel()
	security := testserver.Secured(t)
	servers := testserver.StartSentinel(t, security)
	deadSentinel := "&addr=" + testserver.FreeAddr(t)
	store := openProbed(t, "sentinel", servers.URL()+deadSentinel+"&max_retries=3", security.Authorities)
	assert.Zero(t, store.client.Options().MaxRetries, "a call is never resent")
	scope := &tallied{Scope: freshScope(), ownCounters: true}
	var before int64
	underLoad(t, store, []*tallied{scope}, func() {
		servers.FailOver()
		before = scope.decided.Load()
		require.Eventually(t, store.Healthy, patience, poll)
	})
	used := usedOf(t, store, scope.Scope, "total")
	assert.Less(t, scope.decided.Load(), scope.sent.Load(), "there was an outage")
	assert.LessOrEqual(t, used, scope.decided.Load()+2, "each caller may have lost one reply")
	assert.GreaterOrEqual(t, used, scope.decided.Load()-before)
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
		_, err := OpenRedis(RedisConfig{URL: wrong.url, Mode: wrong.mode})
		require.ErrorContains(t, err, wrong.says)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := OpenRedis(RedisConfig{URL: "redis://" + addr, Authorities: x509.NewCertPool()})
	assert.ErrorContains(t, err, "rediss://")
}

func TestRedisThatRefusesWritesStaysDownUntilProbesPass(t *testing.T) {
	host, port, _ := strings.Cut(testserver.FreeAddr(t), ":")
	for name, commands := range map[string][2][]any{
		"out of memory": {{"CONFIG", "SET", "maxmemory", 1}, {"CONFIG", "SET", "maxmemory", 0}},
		"read-only":     {{"REPLICAOF", host, port}, {"REPLICAOF", "NO", "ONE"}},
	} {
		t.Run(name, func(t *testing.T) {
			store, scope := openRedis(t, testserver.StartRedis(t).URL(), nil), freshScope()
			peek := countOn(scope, "a")
			peek.DryRun = true
			require.NoError(t, store.client.Do(t.Context(), commands[0]...).Err())
			require.ErrorIs(t, store.Decide(t.Context(), countOn(scope, "a")), ErrUnavailable)
			for range 3 {
				assert.ErrorIs(t, store.Decide(t.Context(), peek), ErrUnavailable, "even what would not write")
				store.probe()
			}
			require.NoError(t, store.client.Do(t.Context(), commands[1]...).Err())
			for range probesToClose {
				assert.False(t, store.Healthy())
				store.probe()
			}
			assert.True(t, store.Healthy())
			assert.NoError(t, store.Decide(t.Context(), countOn(scope, "a")))
		})
	}
}

func TestCallCutShortByTheQueueIsNoOutage(t *testing.T) {
	server := testserver.StartRedis(t)
	store := openRedis(t, server.URL(), nil)
	store.config.Timeout = time.Hour
	server.Freeze()
	for range failuresToOpen {
		j := &job{operations: []operation{countOn(freshScope(), "a")}, budget: newBudget(10 * milli)}
		require.ErrorIs(t, store.batcher.do(j), errInconclusive)
	}
	server.Thaw()
	assert.True(t, store.Healthy())
	assert.NoError(t, store.Decide(t.Context(), countOn(freshScope(), "a")))
}

func TestScriptDoesNotStartInTheLastTenthOfATimeout(t *testing.T) {
	store, scope := openRedis(t, testserver.RedisURL(t), (&testClock{}).Now), freshScope()
	store.config.Timeout = time.Hour
	sendWith := func(left time.Duration) error {
		return store.batcher.do(&job{operations: []operation{countOn(scope, "a")}, budget: budget{answerBy: time.Now().Add(left)}})
	}
	require.ErrorIs(t, sendWith(5*time.Minute), errLate)
	assert.Zero(t, usedOf(t, store, scope, "a"))
	require.NoError(t, sendWith(7*time.Minute))
	assert.EqualValues(t, 1, usedOf(t, store, scope, "a"))
}
