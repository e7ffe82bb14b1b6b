package client_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
)

// afterEach is a transport that reports each call that Headgate has answered. It has read the whole answer by
// then, so a report that ends the call's context loses none of it.
type afterEach func(path string)

func (report afterEach) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Close = true
	defer report(request.URL.Path)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (f fixture) watched(report afterEach) *client.Client {
	return connect(f.t, f.team.API.URL, f.key.Token, client.WithTransport(report))
}

func TestSlotIsFreedOnReturnAndOnPanic(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, oneSlot)
		get := serve(t, app{headgate: f.Client})
		for range 3 {
			assert.Equal(t, 200, get(t.Context()).status)
		}
		assert.Equal(t, 0, serve(t, app{headgate: f.Client, handle: func(context.Context) { panic("a bug") }})(t.Context()).status)
		assert.Equal(t, 200, get(t.Context()).status)
	})
}

func TestSlotIsHeldUntilTheHandlerEndsThoughItsCallerHasGone(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		clock := apitest.NewClock()
		f := start(t, `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 1, "ttl": "150ms"}]}`, clock.Drive)
		var calls atomic.Int64
		working, finish := context.WithCancel(t.Context())
		ctx, leave := context.WithCancel(t.Context())
		defer finish()
		serve(t, app{headgate: f.watched(func(string) { calls.Add(1) }), handle: func(context.Context) {
			leave()
			<-working.Done()
		}})(ctx)

		for range 4 {
			clock.Advance(100 * time.Millisecond)
			before := calls.Load()
			apitest.Eventually(t, "a renewal has begun and ended", func() bool { return calls.Load() >= before+2 })
		}
		assert.Equal(t, client.RateLimited, f.check(client.Check{}).Reason)
		finish()
		f.awaitUsed("slots", 0)
	})
}

func TestSlotIsFreedWhenTheCallerLeavesTheQueue(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, hourlyQueue)
		f.check(client.Check{})
		get := serve(t, app{headgate: f.Client, handle: func(context.Context) { t.Error("the handler ran") }})
		ctx, leave := context.WithCancel(t.Context())
		go get(ctx)
		f.awaitUsed("slots", 2)
		leave()
		f.awaitUsed("slots", 1)
	})
}

func TestSlotIsFreedWhenTheCallerLeavesDuringTheCheck(t *testing.T) {
	f := start(t, oneSlot)
	ctx, leave := context.WithCancel(t.Context())
	var calls []string
	sample := app{handle: func(context.Context) { t.Error("the handler ran") }, headgate: f.watched(func(path string) {
		leave()
		calls = append(calls, path)
	})}
	sample.plain().ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	assert.Equal(t, []string{"/v1/check", "/v1/settle"}, calls)
	assert.Zero(t, f.used("slots"))
}
