package client_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
)

// tap counts a client's checks, and can hold back the answers to batches.
type tap struct {
	alone, batches atomic.Int64
	holdBatches    sync.RWMutex
}

func (p *tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/check" {
		p.alone.Add(1)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if strings.HasSuffix(r.URL.Path, "/batch") {
		p.batches.Add(1)
		p.holdBatches.RLock()
		defer p.holdBatches.RUnlock()
	}
	return response, err
}

func (f fixture) tapped(options ...client.Option) (*client.Client, *tap) {
	p := &tap{}
	return connect(f.t, f.team.API.URL, f.key.Token, append(options, client.WithTransport(p))...), p
}

func atOnce(callers int, call func(i int)) {
	var running sync.WaitGroup
	for i := range callers {
		running.Go(func() { call(i) })
	}
	running.Wait()
}

func TestSharedCallsKeepEachCallersKeyAndHeaders(t *testing.T) {
	const plan = `{"rules": [{"name": "r", "algorithm": "sliding_log", "limit": 1000, "period": "1h"}]}`
	f := start(t, plan)
	c, tap := f.tapped()
	keys := []string{f.key.Token, f.team.KeyOn(plan).Token, "hgk_wrong"}
	for _, key := range keys[:2] {
		_, err := c.WithKey(key).Check(t.Context(), client.Check{DryRun: true})
		require.NoError(t, err)
	}
	atOnce(300, func(i int) {
		decision, err := c.WithKey(keys[i%3]).Check(t.Context(), client.Check{})
		if i%3 == 2 {
			assert.ErrorContains(t, err, "401")
			return
		}
		assert.True(t, decision.Allowed)
		assert.Len(t, decision.Header, 5)
		assert.Equal(t, `"r";q=1000;w=3600`, decision.Header.Get("RateLimit-Policy"))
	})
	assert.Positive(t, tap.batches.Load())
	assert.EqualValues(t, 100, f.used("r"))
}

func TestCallersWhoLeaveASharedCallFreeTheirSlots(t *testing.T) {
	f := start(t, `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 100, "ttl": "1h"}]}`)
	c, tap := f.tapped()
	leaving, leave := context.WithCancel(t.Context())
	tap.holdBatches.Lock()
	var left, held atomic.Int64
	var callers sync.WaitGroup
	callers.Go(func() {
		atOnce(60, func(i int) {
			if decision, err := c.Check([]context.Context{leaving, t.Context()}[i%2], client.Check{}); err != nil {
				assert.ErrorIs(t, err, context.Canceled)
				assert.Zero(t, i%2, "another caller's context ended this check")
				left.Add(1)
			} else if assert.NotEmpty(t, decision.Ticket) {
				held.Add(1)
			}
		})
	})
	apitest.Eventually(t, "only batches are unanswered", func() bool { return tap.batches.Load() > 0 && held.Load() == tap.alone.Load() })
	leave()
	apitest.Eventually(t, "a caller has left without waiting for the batch", func() bool { return left.Load() > 0 })
	tap.holdBatches.Unlock()
	callers.Wait()
	f.awaitUsed("slots", held.Load())
}

func TestARememberedRejectionIsTheKeysAndTheCallersOwn(t *testing.T) {
	f := start(t, onePerUser)
	c, tap := f.tapped()
	ask := func(c *client.Client) client.Decision { return must(c.Check(t.Context(), client.Check{User: "a"})) }
	ask(c)
	first := ask(c)
	for range 20 {
		again := ask(c)
		assert.Equal(t, "r", again.Rules[0].Name)
		assert.Equal(t, first.Header.Get("RateLimit-Policy"), again.Header.Get("RateLimit-Policy"))
		assert.LessOrEqual(t, again.RetryAfter, first.RetryAfter)
		again.Rules[0].Name = "changed"
		clear(again.Header)
	}
	assert.Less(t, tap.alone.Load(), int64(20))
	assert.True(t, ask(c.WithKey(f.team.KeyOn(onePerUser).Token)).Allowed)
}

func TestWithoutShortcutsEveryCheckIsARequest(t *testing.T) {
	c, tap := start(t, onePerUser).tapped(client.WithoutShortcuts())
	atOnce(30, func(int) { must(c.Check(t.Context(), client.Check{User: "a"})) })
	c.Close()
	assert.EqualValues(t, 30, tap.alone.Load())
}

func TestLeasesOfSeveralClientsStayWithinTheLimit(t *testing.T) {
	f := start(t, `{"rules": [{"name": "r", "algorithm": "calendar", "limit": 3000, "period": "year", "sync": "leased"}]}`)
	var allowed atomic.Int64
	atOnce(4, func(int) {
		c, _ := f.tapped()
		defer c.Close()
		atOnce(4, func(int) {
			for must(c.Check(t.Context(), client.Check{})).Allowed {
				allowed.Add(1)
			}
		})
	})
	assert.LessOrEqual(t, allowed.Load(), int64(3000))
	f.awaitUsed("r", allowed.Load())
}

func TestTheReservingScopeSettlesAfterAPanic(t *testing.T) {
	f := start(t, oneSlot)
	assert.PanicsWithValue(t, "broken", func() {
		_, _ = f.Reserved(t.Context(), client.Check{}, func(*client.Reservation) error { panic("broken") })
	})
	assert.Zero(t, f.used("slots"))
}

func TestSettingsComeFromTheEnvironmentAndAreValidated(t *testing.T) {
	f := start(t, onePerUser)
	t.Setenv("HEADGATE_URL", "")
	_, err := client.FromEnv()
	require.ErrorContains(t, err, "HEADGATE_URL")
	t.Setenv("HEADGATE_URL", f.team.API.URL)
	t.Setenv("HEADGATE_KEY", f.key.Token)
	_, err = client.FromEnv(client.FailLocal(0, time.Second))
	require.ErrorContains(t, err, "local limit")
	c := must(client.FromEnv(client.WithTimeout(time.Minute)))
	defer c.Close()
	assert.Equal(t, "r", must(c.Check(t.Context(), client.Check{User: "a"})).Rule)
}

func TestRoutesOfAMux(t *testing.T) {
	mux := http.NewServeMux()
	for _, pattern := range []string{"GET /items/{id}", "shop.example/files/{path...}", "/{$}"} {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	for path, want := range map[string]string{"/items/1": "/items/{id}", "/files/a/b": "/files/{path}", "/": "/", "/other": ""} {
		assert.Equal(t, want, client.RoutesOf(mux)(must(http.NewRequest(http.MethodGet, "http://shop.example"+path, nil))))
	}
}
