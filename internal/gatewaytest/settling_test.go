package gatewaytest_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const oneSlot = `{"rules": [{"name": "slot", "algorithm": "concurrency", "limit": 1, "ttl": "1h"}]}`

func (g gateway) withOption(option string) gateway {
	return g.with(".configure({", ".configure({"+option+",")
}

// awaitUsed watches the plan's first rule.
func awaitUsed(key *apitest.Key, used int64) {
	key.T.Helper()
	apitest.Eventually(key.T, "the first rule's usage is as expected", func() bool { return key.Get("/v1/quota").At("rules.0.used").Int() == used })
}

func awaitBreaker(key *apitest.Key, state string) {
	key.T.Helper()
	apitest.Eventually(key.T, "the breaker is "+state, func() bool { return key.Check(`{"dry_run": true}`).Text("rules.0.state") == state })
}

// waitForSilentApp sends a request that is never answered.
func waitForSilentApp(t *testing.T, client visitor) (hangUp func()) {
	ctx, cancel := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, client.url+"/silent", nil)
	require.NoError(t, err)
	go func() {
		if response, err := http.DefaultTransport.RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}()
	return cancel
}

func TestSlotLastsAsLongAsItsRequest(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		client, key := visit(t, g, oneSlot)
		assert.Equal(t, 200, client.get("/").status)
		awaitUsed(key, 0)

		stream, err := client.send(http.MethodGet, "/events", "")
		require.NoError(t, err)
		assert.Equal(t, 429, client.get("/").status)
		require.NoError(t, stream.Body.Close())
		awaitUsed(key, 0)

		hangUp := waitForSilentApp(t, client)
		awaitUsed(key, 1)
		hangUp()
		awaitUsed(key, 0)
	})
}

func TestLongDownloadKeepsItsSlot(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		clock := apitest.NewClock()
		team := apitest.Start(t, clock.Drive).SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "slot", "algorithm": "concurrency", "limit": 1, "ttl": "900ms"}]}`)
		stream, err := visitor{t: t, url: g.start(t, team, key.Token)}.send(http.MethodGet, "/events", "")
		require.NoError(t, err)
		for range 3 {
			clock.Advance(600 * time.Millisecond)
			apitest.Eventually(t, "the slot is renewed", func() bool { return key.Check(`{}`).Is(429).At("reset_ms").Int() == 900 })
		}
		require.NoError(t, stream.Body.Close())
		awaitUsed(key, 0)
	})
}

func TestBreakerHearsOfFailuresAndOnlyAnAnsweredProbeClosesIt(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		clock := apitest.NewClock()
		team := apitest.Start(t, clock.Drive).SignUp(t)
		key := team.KeyOn(breakerPlan)
		client := visitor{t: t, url: g.start(t, team, key.Token)}
		assert.Equal(t, []int{500, 500}, client.statuses(2, "/?status=500"))
		awaitBreaker(key, "open")
		assertRefused(t, client.get("/"), 429, "30")

		clock.Advance(30 * time.Second)
		hangUp := waitForSilentApp(t, client)
		awaitUsed(key, 1)
		hangUp()
		awaitUsed(key, 0)
		awaitBreaker(key, "half_open")
		assert.Equal(t, 404, client.get("/?status=404").status)
		awaitBreaker(key, "closed")
	})
}

func TestBreakerHearsOfSlowAnswers(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		client, key := visit(t, g, `{"rules": [{"name": "b", "algorithm": "breaker", "period": "1m", "min_calls": 1, "slow": "50ms"}]}`)
		assert.Equal(t, 200, client.get("/?delay=80ms").status)
		awaitBreaker(key, "open")
	})
}

func TestAppsUnitsAreSettledAndKeptFromTheClient(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		team := newTeam(t)
		team.PutPlan("llm", `{"rules": [{"name": "tokens", "unit": "tokens", "limit": 5000, "period": "1h"},
			{"name": "slot", "algorithm": "concurrency", "limit": 9}]}`)
		key := team.NewKey(`{"name": "k", "plan": "llm", "meta": {"note": "private"}}`)
		client := visitor{t: t, url: g.withOption(fromGuide(t, "units = { tokens = 1000 }")).start(t, team, key.Token)}
		var used int64
		// Where the header is malformed, the estimate stands.
		for header, charge := range map[string]int64{"tokens=70": 70, "other=1, tokens = 5": 5, "tokens=-1": 1000, `tokens=1,"cost":0`: 1000} {
			got := client.get("/?units=" + url.QueryEscape(header))
			assert.Equal(t, 200, got.status)
			assert.Empty(t, got.header.Values("X-Headgate-Units"))
			used += charge
			awaitUsed(key, used)
		}
		assert.Equal(t, 200, client.get("/?units=tokens=2500").status)
		awaitUsed(key, used+2500)
		apitest.Eventually(t, "the slots are free", func() bool { return key.Get("/v1/quota").At("rules.1.used").Int() == 0 })
		rejected := client.get("/")
		assert.Equal(t, 429, rejected.status)
		assert.NotContains(t, rejected.body, "private")
	})
}

func TestUnitsWithoutAReservationDoNotKeepTheSlot(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		client, key := visit(t, g, oneSlot)
		assert.Empty(t, client.get("/?units=tokens=70").header.Values("X-Headgate-Units"))
		awaitUsed(key, 0)
	})
}

func TestModuleSellsAnAPI(t *testing.T) {
	onEach(t, settling, func(t *testing.T, g gateway) {
		team, key, address := protect(t, g.with(`key = "YOUR_API_KEY"`, fromGuide(t, `tenant = "YOUR_TENANT_ID"`)), oneSlot)
		got := visitor{t: t, url: address, header: bearing(key.Token)}.get("/")
		assert.NotEmpty(t, got.app.Header.Get("X-Headgate-Owner"))
		assert.NotContains(t, got.body, key.Token)
		awaitUsed(key, 0)
		for _, header := range []http.Header{nil, bearing(team.API.SignUp(t).KeyOn(oneSlot).Token)} {
			assert.Equal(t, 401, visitor{t: t, url: address, header: header}.get("/").status)
		}
	})
}

func TestUserWithALineBreakIsRefused(t *testing.T) {
	t.Parallel()
	g := nginxLua.with(".access()", `.access({ user = ngx.req.get_uri_args().user })`).withOption("fail_open = true")
	client, _ := visit(t, g, perAddress(9))
	assert.Equal(t, "ann", client.get("/?user=ann").app.Header.Get("X-Headgate-User"))
	assert.Equal(t, 400, client.get("/?user=ann%0D%0AX-Headgate-Cost:0").status)
}

func TestFailingOpenOverrulesNoDecision(t *testing.T) {
	cases := map[string]struct {
		headgate     http.HandlerFunc
		open, closed int
	}{
		"/hangs-up":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 200, 503},
		"/balancer":   {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, 200, 503},
		"/overloaded": {refusing(503, "overloaded"), 200, 503},
		"/plan-says":  {refusing(503, "store_unavailable"), 503, 503},
		"/wrong-key":  {refusing(401, "unauthenticated"), 500, 500},
		"/wrong-url":  {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "some site") }, 500, 500},
		"/cut-short": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "999")
			refusing(503, "handoff_failed")(w, r)
		}, 503, 503},
		"/chunks-without-the-header": {func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, `{"reason":"hand`)
			_ = http.NewResponseController(w).Flush()
			_, _ = io.WriteString(w, `off_failed"}`)
		}, 503, 503},
	}
	headgate := func(w http.ResponseWriter, r *http.Request) { cases[r.Header.Get("X-Forwarded-Uri")].headgate(w, r) }
	onEach(t, settling, func(t *testing.T, g gateway) {
		open, closed := behindMock(t, g.withOption("fail_open = true"), headgate), behindMock(t, g, headgate)
		for path, want := range cases {
			assert.Equal(t, want.open, open.get(path).status, path)
			assert.Equal(t, want.closed, closed.get(path).status, path)
		}
	})
}

// settleCounter is a Headgate that allows every check, and leaves the status of a settlement to the test.
func settleCounter(settle func() int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/settle") {
			w.WriteHeader(settle())
			return
		}
		w.Header().Set("X-Headgate-Ticket", "hgt_any")
		w.WriteHeader(http.StatusNoContent)
	}
}

func TestFailedSettlementIsSentAgain(t *testing.T) {
	t.Parallel()
	var tries atomic.Int64
	client := behindMock(t, nginxLua, settleCounter(func() int {
		if tries.Add(1) < 3 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	}))
	assert.Equal(t, 200, client.get("/").status)
	apitest.Eventually(t, "the third try comes", func() bool { return tries.Load() == 3 })
}

// With a timer for each settlement, nginx would drop all but the first 40.
func TestSettlementsWaitInABoundedQueue(t *testing.T) {
	t.Parallel()
	const senders, room = 32, 100
	var arrived atomic.Int64
	frozen, thaw := context.WithCancel(t.Context())
	defer thaw()
	g := nginxLua.withOption("queue_size = 100, timeout_ms = 60000").with("lua_socket_log_errors off;", "lua_max_running_timers 40;")
	client := behindMock(t, g, settleCounter(func() int {
		arrived.Add(1)
		<-frozen.Done()
		return http.StatusOK
	}))
	assert.NotContains(t, client.statuses(150, "/"), 503)
	apitest.Eventually(t, "every sender is busy", func() bool { return arrived.Load() == senders })
	thaw()
	apitest.Eventually(t, "the queue is sent", func() bool { return arrived.Load() >= senders+room })
	assert.Never(t, func() bool { return arrived.Load() > senders+room+1 }, 200*time.Millisecond, 20*time.Millisecond)
}
