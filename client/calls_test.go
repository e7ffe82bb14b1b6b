package client_test

import (
	"context"
	"net"
	"net/http/httptrace"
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

func TestCheckGivesEachDecision(t *testing.T) {
	f := start(t, `{"deny": [{"attrs": {"tier": ["banned"]}}], "rules": [
		{"name": "r", "by": ["user"], "limit": 2, "period": "1m", "message": "slow down"},
		{"name": "by-ip", "by": ["ip"], "limit": 2, "period": "1m"}]}`, apitest.NewClock().Drive)
	for _, free := range []client.Check{{User: "a", Cost: new(int64(0))}, {User: "a", DryRun: true}} {
		assert.True(t, f.check(free).Allowed)
	}
	both := client.Check{User: "a", Cost: new(int64(2)), IdempotencyKey: "once"}
	assert.True(t, f.check(both).Allowed, "neither of those was charged")
	assert.True(t, f.check(both).Replayed)

	rejected := f.check(client.Check{User: "a"})
	assert.Equal(t, "30", rejected.Header.Get("Retry-After"))
	assert.Len(t, rejected.Header, 6)
	assert.Equal(t, client.Decision{
		Reason: client.RateLimited, Plan: "p", Owner: f.key.ID, Rule: "r", Limit: 2, Reset: time.Minute, RetryAfter: 30 * time.Second,
		Message: "slow down", Rules: []client.RuleDecision{{Name: "r", Limit: 2, Reset: time.Minute}}, Skipped: []string{"by-ip"},
		Header: rejected.Header,
	}, rejected)
	assert.Equal(t, client.CostExceedsLimit, f.check(client.Check{User: "b", Cost: new(int64(3))}).Reason)
	assert.Equal(t, client.Denied, f.check(client.Check{Attrs: map[string]string{"tier": "banned"}}).Reason)
	assert.True(t, f.check(client.Check{Endpoint: "/" + strings.Repeat("&", 8000)}).Allowed)
}

func TestBadChecksFailAloneInABatch(t *testing.T) {
	f := start(t, onePerUser)
	results, err := f.Batch(t.Context(), []client.Check{{User: "\xff"}, {User: "a"}, {IP: "nowhere"}, {User: "a"}})
	require.NoError(t, err)
	require.Len(t, results, 4)
	isProblem(t, results[0].Err, 400, "invalid", "user must be valid UTF-8")
	assert.True(t, results[1].Allowed)
	isProblem(t, results[2].Err, 400, "invalid", "ip must be")
	assert.Equal(t, client.RateLimited, results[3].Reason)

	_, err = f.Batch(t.Context(), make([]client.Check, 1001))
	isProblem(t, err, 413, "too-large", "1,000")
	results, err = f.Batch(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, results)
}

func TestReserveRenewSettleAndQuota(t *testing.T) {
	clock := apitest.NewClock()
	f := start(t, `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 1, "ttl": "10s"},
		{"name": "daily", "by": ["user"], "unit": "tokens", "algorithm": "calendar", "limit": 1000, "period": "day"}]}`, clock.Drive)
	decision, err := f.Reserve(t.Context(), client.Check{User: "a&b", Units: map[string]int64{"tokens": 800}})
	require.NoError(t, err)
	assert.Equal(t, 10*time.Second, decision.SlotTTL)
	ttl, err := f.Renew(t.Context(), decision.Ticket)
	require.NoError(t, err)
	assert.Equal(t, 10*time.Second, ttl)

	for _, first := range []bool{true, false} {
		settled, err := f.Settle(t.Context(), decision.Ticket, client.Amounts{Units: map[string]int64{"tokens": 130}})
		require.NoError(t, err)
		assert.Equal(t, first, settled)
	}
	_, err = f.Renew(t.Context(), decision.Ticket)
	isProblem(t, err, 404, "not-found", "")

	quota, err := f.Quota(t.Context(), client.Subject{User: "a&b"})
	require.NoError(t, err)
	assert.Equal(t, client.RuleQuota{
		Name: "daily", Subject: "user=a&b", Unit: "tokens", Limit: 1000, Used: 130, Remaining: 870, ResetsAt: clock.Now().AddDate(0, 0, 1),
		By: "user", StartedAt: clock.Now(),
	}, quota.Rules[1])
}

func TestReportLoad(t *testing.T) {
	f := start(t, `{"rules": [{"name": "r", "limit": 100, "period": "1s", "adaptive": {"target_latency": "80ms"}}]}`, apitest.NewClock().Drive)
	_, err := f.ReportLoad(t.Context(), client.Load{})
	isProblem(t, err, 403, "forbidden", "reports_load")
	reporter := f.WithKey(f.team.NewKey(`{"name": "r", "plan": "p", "reports_load": true}`).Token)
	for _, step := range []struct {
		latency time.Duration
		limit   int64
	}{{0, 100}, {79 * time.Millisecond, 100}, {81 * time.Millisecond, 80}} {
		limits, err := reporter.ReportLoad(t.Context(), client.Load{Latency: step.latency})
		require.NoError(t, err)
		assert.Equal(t, []client.AdaptiveLimit{{Name: "r", Limit: 100, EffectiveLimit: step.limit}}, limits)
	}
}

func TestWaitSitsOutTheQueue(t *testing.T) {
	f := start(t, `{"rules": [{"name": "r", "algorithm": "leaky_bucket", "limit": 5, "period": "1s", "max_wait": "1s"}]}`, apitest.NewClock().Drive)
	f.check(client.Check{})
	assert.False(t, f.check(client.Check{MaxWait: new(time.Duration(0))}).Allowed)
	began := time.Now()
	decision, err := f.Wait(t.Context(), client.Check{})
	require.NoError(t, err)
	assert.Equal(t, 200*time.Millisecond, decision.Wait)
	assert.GreaterOrEqual(t, time.Since(began), decision.Wait)
}

func TestWaitHonoursItsContext(t *testing.T) {
	f := start(t, hourlyQueue)
	f.check(client.Check{})
	soon, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	decision, err := f.Wait(soon, client.Check{})
	require.NoError(t, err)
	assert.Equal(t, client.RateLimited, decision.Reason, "a turn after the deadline is not taken")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	leavingTheQueue := f.watched(func(string) { time.AfterFunc(200*time.Millisecond, cancel) })
	decision, err = leavingTheQueue.Wait(ctx, client.Check{Reserve: true, Units: map[string]int64{"tokens": 60}})
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, decision.Allowed)
	assert.EqualValues(t, 1, f.used("slots"), "only the first check's")
	assert.True(t, f.check(client.Check{Units: map[string]int64{"tokens": 100}, DryRun: true}).Rules[2].Allowed, "refunded")
}

func TestHundredsOfCallersReuseConnections(t *testing.T) {
	const callers, calls = 400, 25
	f := start(t, `{"rules": [{"name": "r", "algorithm": "sliding_log", "limit": 5000, "period": "1h"}]}`)
	var dials, allowed atomic.Int64
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dials.Add(1) }})
	// In waves, so that between them every connection is idle and must be kept.
	for range calls {
		var wave, connecting sync.WaitGroup
		connecting.Add(callers)
		for range callers {
			wave.Go(func() {
				connected := sync.OnceFunc(connecting.Done)
				defer connected()
				// Nobody sends until all have a connection, so none is left unused for the server to time out.
				inStep := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
					connected()
					connecting.Wait()
				}})
				decision, err := f.Check(inStep, client.Check{})
				if assert.NoError(t, err) && assert.NoError(t, decision.Failure) && decision.Allowed {
					allowed.Add(1)
				}
			})
		}
		wave.Wait()
	}
	assert.EqualValues(t, 5000, allowed.Load())
	assert.LessOrEqual(t, dials.Load(), int64(2*callers))
	t.Logf("%d connections for %d checks", dials.Load(), callers*calls)
}

func TestNewTakesSettingsAsTyped(t *testing.T) {
	f := start(t, onePerUser)
	decision, err := connect(t, " "+f.team.API.URL+"/\n", f.key.Token+"\n").Check(t.Context(), client.Check{})
	require.NoError(t, err)
	assert.Equal(t, "p", decision.Plan)
	for _, url := range []string{"", net.JoinHostPort("localhost", "8080"), "ftp://localhost", "http://", "http://localhost?a"} {
		_, err := client.New(url, "key")
		assert.ErrorContains(t, err, "the URL must be", url)
	}
	_, err = client.New(f.team.API.URL, "key", client.WithTimeout(0))
	assert.ErrorContains(t, err, "timeout")
}
