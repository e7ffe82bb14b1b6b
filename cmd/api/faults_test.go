package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// The tests in this file break real processes under load, and compare what was admitted with the limit.

const (
	faultLimit     = 3000
	callersPerNode = 4
)

// fleet is three nodes, each with its own way to Redis and all with one to PostgreSQL, and a key whose
// limit does not refill.
type fleet struct {
	*testing.T
	redis    *testserver.Redis
	toRedis  []*testserver.Proxy
	database *testserver.Proxy
	nodes    []*process
	key      *apitest.Key

	admitted, degraded, rejected, unanswered atomic.Int64
	stopLoad                                 func()
}

func startFleet(t *testing.T, timeout, rule string) *fleet {
	database, databaseURL := testserver.StartProxyFor(t, testserver.PostgresURL(t))
	f := &fleet{T: t, redis: testserver.StartRedis(t), database: database}
	for i := range 3 {
		f.toRedis = append(f.toRedis, testserver.StartProxy(t, f.redis.Addr()))
		f.nodes = append(f.nodes, serve(t, "HEADGATE_DATABASE_URL="+databaseURL, "HEADGATE_REDIS_URL=redis://"+f.toRedis[i].Addr(), "HEADGATE_REDIS_TIMEOUT="+timeout))
	}
	f.key = f.nodes[0].SignUp(t).KeyOn(fmt.Sprintf(`{"rules": [{"name": "r", "limit": %d, %s}]}`, faultLimit, rule))
	for _, node := range f.nodes {
		apitest.Eventually(t, "the node has the key", func() bool { return f.key.Via(node.API).Check(`{"dry_run": true}`).Status == 200 })
	}
	return f
}

// breakUnderLoad starts the callers, and runs fail once a fifth of the limit has passed. Should that come
// late, the callers wait for it at two fifths, so that the fault always has most of the limit to act on.
func (f *fleet) breakUnderLoad(fail func()) {
	f.Helper()
	broken := make(chan struct{})
	defer close(broken)
	f.startLoad(func() {
		if f.admitted.Load() >= 2*faultLimit/5 {
			<-broken
		}
	})
	f.await(&f.admitted, faultLimit/5)
	fail()
}

func (f *fleet) startLoad(beforeCheck func()) {
	var stopping atomic.Bool
	var callers sync.WaitGroup
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callersPerNode}}
	for i := range len(f.nodes) * callersPerNode {
		callers.Go(func() {
			for going := true; going && !stopping.Load(); {
				beforeCheck()
				going = f.check(f.Context(), client, f.nodes[i%len(f.nodes)])
			}
		})
	}
	f.stopLoad = func() {
		stopping.Store(true)
		callers.Wait()
		client.CloseIdleConnections()
	}
	f.Cleanup(f.stopLoad)
}

// check reports false if the node has gone.
func (f *fleet) check(ctx context.Context, client *http.Client, node *process) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, node.URL+"/v1/check", strings.NewReader(`{}`))
	request.Header.Set("Authorization", "Bearer "+f.key.Token)
	response, err := client.Do(request)
	if err != nil {
		f.unanswered.Add(1)
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	switch {
	case response.StatusCode != http.StatusOK:
		f.rejected.Add(1)
		assert.Equal(f, http.StatusTooManyRequests, response.StatusCode, "%s", body)
	case gjson.GetBytes(body, "degraded").Bool():
		f.degraded.Add(1)
	default:
		f.admitted.Add(1)
	}
	return true
}

func (f *fleet) await(count *atomic.Int64, least int64) {
	f.Helper()
	apitest.Eventually(f, fmt.Sprint("a count reaches ", least), func() bool { return count.Load() >= least })
}

// exhaust goes on until at least so many have passed and the rest are rejected, and returns how many did.
func (f *fleet) exhaust(least int64) int64 {
	f.Helper()
	f.await(&f.admitted, least)
	f.await(&f.rejected, f.rejected.Load()+500)
	f.stopLoad()
	return f.admitted.Load()
}

var (
	exactQuota  = `"algorithm": "calendar", "period": "year", ` + apitest.AtNoon
	leasedQuota = exactQuota + `, "sync": "leased"`
)

func TestLeasesOnThreeNodesUseTheLimitAndNoMore(t *testing.T) {
	for name, rule := range map[string]string{"calendar": leasedQuota, "token bucket": `"period": "366d", "sync": "leased"`} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, "10s", rule)
			f.startLoad(func() {})
			assert.LessOrEqual(t, f.exhaust(faultLimit*99/100), int64(faultLimit))
			assert.Zero(t, f.degraded.Load())
		})
	}
}

func TestKilledAndStoppedNodesNeverLetMoreThrough(t *testing.T) {
	// A killed node takes with it the checks under way and, with leases, its slices.
	for rule, least := range map[string]int64{exactQuota: faultLimit - callersPerNode, leasedQuota: faultLimit * 2 / 3} {
		f := startFleet(t, "30s", rule)
		f.breakUnderLoad(func() {
			require.NoError(t, f.nodes[0].Process.Kill())
			require.NoError(t, f.nodes[1].Process.Signal(syscall.SIGSTOP))
		})
		f.await(&f.admitted, faultLimit/2)
		require.NoError(t, f.nodes[1].Process.Signal(syscall.SIGCONT))
		assert.LessOrEqual(t, f.exhaust(least), int64(faultLimit), rule)
		assert.Zero(t, f.degraded.Load())
		assert.EqualValues(t, callersPerNode, f.unanswered.Load(), "only the killed node's callers go unanswered")
	}
}

func TestFrozenDatabaseChangesNothingForChecks(t *testing.T) {
	f := startFleet(t, "10s", exactQuota)
	f.breakUnderLoad(f.database.Freeze)
	defer f.database.Restore()
	assert.EqualValues(t, faultLimit, f.exhaust(faultLimit))
	assert.Zero(t, f.degraded.Load()+f.unanswered.Load())
}

func TestRedisOutagesAreAnsweredAndChargedAfterwards(t *testing.T) {
	for name, fail := range map[string]func(f *fleet) (mend func()){
		"frozen":           func(f *fleet) func() { f.redis.Freeze(); return f.redis.Thaw },
		"one node cut off": func(f *fleet) func() { f.toRedis[0].Cut(); return f.toRedis[0].Restore },
	} {
		t.Run(name, func(t *testing.T) {
			// The bounds below are for one outage, so a busy machine must not be taken for another.
			f := startFleet(t, "5s", exactQuota)
			var mend func()
			f.breakUnderLoad(func() { mend = fail(f) })
			f.await(&f.degraded, faultLimit/10)
			mend()
			f.await(&f.rejected, 2000)
			f.stopLoad()

			passed := f.admitted.Load() + f.degraded.Load()
			var charged int64
			apitest.Eventually(t, "Redis has all that passed", func() bool {
				standing := f.key.Via(f.nodes[1].API).Get("/v1/quota")
				charged = standing.At("rules.0.used").Int()
				return !standing.At("degraded").Bool() && charged >= passed
			})
			assert.LessOrEqual(t, charged, passed+3*callersPerNode, "only a call whose reply was lost is charged twice")
			assert.LessOrEqual(t, f.admitted.Load(), int64(faultLimit))
			assert.LessOrEqual(t, f.degraded.Load(), int64(faultLimit))
			assert.Zero(t, f.unanswered.Load())
		})
	}
}

func TestAKilledNodeChangesNoStatement(t *testing.T) {
	stores := sharedStores(t)
	doomed, survivor := serve(t, stores...), serve(t, stores...)
	team := doomed.SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "r", "limit": 100, ` + exactQuota + `}]}`)
	key.Check(`{"cost": 42}`).Is(200)
	require.NoError(t, doomed.Process.Kill())
	apitest.Eventually(t, "the other node has the figure", func() bool {
		return team.Via(survivor.API).Get("/v1/statements").At("items.0.used").Int() == 42
	})
}
