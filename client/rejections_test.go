package client_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
)

const oneSeat = `{"rules": [{"name": "sale", "algorithm": "waiting_room", "limit": 1, "ttl": "5m", "max_queue": 1}]}`

func TestWaitKeepsAVisitorsPlaceUntilTheirTurn(t *testing.T) {
	f := start(t, oneSeat)
	ann, bob := client.Check{User: "ann"}, client.Check{User: "bob"}
	f.check(ann)
	for _, impatient := range []client.Check{{User: "bob", MaxWait: new(time.Duration(0))}, {User: "bob", DryRun: true}} {
		decision, err := f.Wait(t.Context(), impatient)
		require.NoError(t, err)
		assert.Equal(t, []any{client.Queued, int64(1), 5 * time.Minute}, []any{decision.Reason, decision.Position, decision.EstimatedWait})
	}
	full, err := f.Wait(t.Context(), client.Check{User: "cy"})
	require.NoError(t, err)
	assert.Equal(t, client.QueueFull, full.Reason)
	quota, err := f.Quota(t.Context(), client.Subject{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, quota.Rules[0].Waiting)

	var left []bool
	decision, err := f.watched(func(string) {
		gone, err := f.Leave(t.Context(), ann)
		assert.NoError(t, err)
		left = append(left, gone)
	}).Wait(t.Context(), bob)
	require.NoError(t, err)
	assert.True(t, decision.Allowed)
	assert.Equal(t, []bool{true, false}, left)
	_, err = f.Leave(t.Context(), client.Check{})
	isProblem(t, err, 400, "invalid", "who leaves")
}

func TestAQueuedVisitorIsNotLetInByAnOutageOrADeadline(t *testing.T) {
	var asked atomic.Int64
	flaky := serverThat(t, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) > 2 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_, _ = io.WriteString(w, `{"allowed": false, "reason": "queued", "retry_after_ms": 1}`)
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, url := range []string{flaky, answering(t, 429, `{"allowed": false, "reason": "queued", "retry_after_ms": 61000}`)} {
		decision, err := connect(t, url, "key").Wait(ctx, client.Check{})
		require.NoError(t, err)
		assert.Equal(t, client.Queued, decision.Reason)
	}
	assert.EqualValues(t, 3, asked.Load())
}

func TestMiddlewareTellsAVisitorTheirPlace(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		get := serve(t, app{headgate: start(t, oneSeat).Client})
		assert.Equal(t, 200, get(t.Context(), userHeader, "ann").status)
		queued := get(t.Context(), userHeader, "bob")
		assert.Equal(t, 429, queued.status)
		assert.Equal(t, "1", queued.header.Get("Retry-After"))
		assert.Equal(t, "1", cmp.Or(gjson.Get(queued.text, "position").String(), queued.header.Get("X-Headgate-Position")))
		assert.Contains(t, get(t.Context(), userHeader, "cy").text, "the queue is full")
	})
}

func TestABanIsRefusedAtOnce(t *testing.T) {
	clock := apitest.NewClock()
	f := start(t, `{"rules": [{"name": "r", "limit": 0, "period": "1s", "ban": {"for": ["1h"]}}]}`, clock.Drive)
	f.check(client.Check{})
	decision, err := f.Wait(t.Context(), client.Check{})
	require.NoError(t, err)
	assert.Equal(t, []any{client.Banned, time.Hour}, []any{decision.Reason, decision.RetryAfter})
	quota, err := f.Quota(t.Context(), client.Subject{})
	require.NoError(t, err)
	assert.WithinDuration(t, clock.Now().Add(time.Hour), quota.Rules[0].BannedUntil, time.Millisecond)
	assert.Equal(t, 429, serveHTTP(t, app{headgate: f.Client}.plain())("/")(t.Context()).status)
}

func TestAFailedHandoffIsNeitherPermissionNorAnOutage(t *testing.T) {
	const refusal = `{"allowed": false, "reason": "handoff_failed", "plan": "p", "owner": "o", "rules": []}`
	for _, policy := range [][]client.Option{nil, {client.FailClosed()}} {
		c := connect(t, answering(t, 503, refusal), "key", policy...)
		waited, err := c.Wait(t.Context(), client.Check{})
		require.NoError(t, err)
		batch, err := connect(t, answering(t, 200, `{"decisions": [`+refusal+`]}`), "key", policy...).Batch(t.Context(), []client.Check{{}})
		require.NoError(t, err)
		for _, decision := range []client.Decision{waited, batch[0].Decision} {
			assert.Equal(t, []any{false, client.HandoffFailed, nil}, []any{decision.Allowed, decision.Reason, decision.Failure})
		}
		inEachFramework(t, func(t *testing.T, serve framework) {
			// Frameworks that shared a client could share a batch, for which this server has no answer.
			own := connect(t, answering(t, 503, refusal), "key", policy...)
			refused := serve(t, app{headgate: own, handle: func(context.Context) { t.Error("the handler ran") }})(t.Context())
			assert.Equal(t, 503, refused.status)
			assert.Contains(t, refused.text, "could not be accepted")
		})
	}
}
