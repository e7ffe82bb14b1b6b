package client_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/client/ginlimit"
	"github.com/headgate-quota/headgate/internal/apitest"
)

// touchy opens at the first bad result.
func touchy(fields string) string {
	return `{"rules": [{"name": "b", "algorithm": "breaker", "period": "1h", "min_calls": 1, "error_ratio": 0.01, "open_for": "1m"` + fields + `}]}`
}

func (f fixture) state() client.BreakerState {
	quota, err := f.Quota(f.t.Context(), client.Subject{})
	require.NoError(f.t, err)
	return quota.Rules[0].State
}

// settling is a client, and a function that waits for its next settlement.
func (f fixture) settling() (*client.Client, func()) {
	settled := make(chan struct{}, 10)
	return f.watched(func(path string) {
			if path == "/v1/settle" {
				settled <- struct{}{}
			}
		}), func() {
			apitest.Eventually(f.t, "the ticket is settled", func() bool { return len(settled) > 0 })
			<-settled
		}
}

func TestReportOpensAndClosesABreaker(t *testing.T) {
	clock := apitest.NewClock()
	f := start(t, touchy(`, "slow": "100ms"`), clock.Drive)
	for _, step := range []struct {
		report client.Report
		then   client.BreakerState
	}{
		{client.Report{Failed: true}, client.Open},
		{client.Report{Latency: 100*time.Millisecond + time.Microsecond}, client.Open},
		{client.Report{Latency: 100 * time.Millisecond}, client.Closed},
	} {
		settled, err := f.Report(t.Context(), f.check(client.Check{}).Ticket, step.report)
		require.NoError(t, err)
		assert.True(t, settled)
		assert.Equal(t, step.then, f.check(client.Check{DryRun: true}).Rules[0].State)
		clock.Advance(time.Minute)
	}
}

func TestMiddlewareReportsFailuresAndLatency(t *testing.T) {
	for name, c := range map[string]struct {
		fields string
		app    app
		want   client.BreakerState
	}{
		"200":   {"", app{}, client.Closed},
		"400":   {"", app{status: 400}, client.Closed},
		"503":   {"", app{status: 503}, client.Open},
		"panic": {"", app{handle: func(context.Context) { panic("a bug") }}, client.Open},
		"slow":  {`, "slow": "1ms"`, app{handle: func(context.Context) { <-time.After(2 * time.Millisecond) }}, client.Open},
	} {
		t.Run(name, func(t *testing.T) {
			inEachFramework(t, func(t *testing.T, serve framework) {
				f, sample := start(t, touchy(c.fields)), c.app
				var awaitSettled func()
				sample.headgate, awaitSettled = f.settling()
				get := serve(t, sample)
				get(t.Context())
				awaitSettled()
				if require.Equal(t, c.want, f.state()); c.want == client.Open {
					refused := get(t.Context())
					assert.Equal(t, 429, refused.status)
					assert.Contains(t, refused.text, "time to recover")
					assert.NotEmpty(t, refused.header.Get("Retry-After"))
				}
			})
		})
	}
}

func TestACallerWhoHangsUpIsNotTheBackendsFailure(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, touchy(""))
		headgate, awaitSettled := f.settling()
		ctx, leave := context.WithCancel(t.Context())
		serve(t, app{headgate: headgate, status: 500, handle: func(ctx context.Context) {
			leave()
			<-ctx.Done()
		}})(ctx)
		awaitSettled()
		assert.Equal(t, client.Closed, f.state())
	})
}

func TestAProbeThatIsGivenUpDoesNotCloseItsBreaker(t *testing.T) {
	clock := apitest.NewClock()
	f := start(t, touchy(""), clock.Drive)
	_, err := f.Report(t.Context(), f.check(client.Check{}).Ticket, client.Report{Failed: true})
	require.NoError(t, err)
	for _, ran := range []bool{true, false} {
		clock.Advance(time.Minute)
		ctx, leave := context.WithCancel(t.Context())
		if !ran {
			leave()
		}
		app{headgate: f.Client, handle: func(context.Context) { leave() }}.plain().
			ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		leave()
		apitest.Eventually(t, "another probe may go", func() bool { return f.check(client.Check{DryRun: true}).Allowed })
		assert.Equal(t, client.HalfOpen, f.state())
	}
}

func inHTTPAndGin(t *testing.T, plan string, handle http.HandlerFunc, test func(t *testing.T, url string) client.BreakerState) {
	for _, name := range []string{"http", "gin"} {
		t.Run(name, func(t *testing.T) {
			f := start(t, plan)
			headgate, awaitSettled := f.settling()
			handler := client.Middleware(headgate, client.Options{})(handle)
			if name == "gin" {
				router := gin.New()
				router.GET("/", ginlimit.Middleware(headgate, ginlimit.Options{}), gin.WrapH(handle))
				handler = router
			}
			want := test(t, serverThat(t, handler.ServeHTTP))
			awaitSettled()
			assert.Equal(t, want, f.state())
		})
	}
}

func open(t *testing.T, url string) *http.Response {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	return response
}

func TestAWatchedResponseStreamsAndIsNotSlowForItsLength(t *testing.T) {
	inHTTPAndGin(t, touchy(`, "slow": "500ms"`), func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)))
		_, _ = io.WriteString(w, "first\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}, func(t *testing.T, url string) client.BreakerState {
		response := open(t, url)
		defer response.Body.Close()
		line, _ := bufio.NewReader(response.Body).ReadString('\n')
		assert.Equal(t, "first\n", line)
		<-time.After(600 * time.Millisecond) // the stream must outlast slow
		return client.Closed
	})
}

func TestAWatchedConnectionCanBeHijacked(t *testing.T) {
	inHTTPAndGin(t, touchy(""), func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := w.(http.Hijacker).Hijack()
		if assert.NoError(t, err) {
			_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	}, func(t *testing.T, url string) client.BreakerState {
		response := open(t, url)
		defer response.Body.Close()
		assert.Equal(t, 204, response.StatusCode)
		return client.Closed
	})
}

func TestOnlyTheFinalStatusCounts(t *testing.T) {
	inHTTPAndGin(t, touchy(""), func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.Copy(w, iotest.ErrReader(io.ErrUnexpectedEOF))
		w.WriteHeader(http.StatusBadGateway)
		_, _ = io.Copy(w, io.LimitReader(strings.NewReader(strings.Repeat("x", 2000)), 2000))
	}, func(t *testing.T, url string) client.BreakerState {
		response := open(t, url)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		assert.Len(t, body, 2000)
		return client.Open
	})
}
