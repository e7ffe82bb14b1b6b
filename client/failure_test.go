package client_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func serverThat(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(t *testing.T, status int, body string) string {
	return serverThat(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func hanging(t *testing.T) string {
	return serverThat(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
}

func hangingUp(t *testing.T) string {
	return serverThat(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

func TestOutagesFailOpenOrClosed(t *testing.T) {
	for name, url := range map[string]string{
		"hung up": hangingUp(t), "hanging": hanging(t), "bad gateway": answering(t, 502, "<html>"),
		"overloaded": answering(t, 503, `{"type": "urn:headgate:problem:overloaded", "status": 503}`),
	} {
		t.Run(name, func(t *testing.T) {
			short := client.WithTimeout(50 * time.Millisecond)
			open, closed := connect(t, url, "key", short), connect(t, url, "key", short, client.FailClosed())
			for c, reason := range map[*client.Client]client.Reason{open: "", closed: client.Undecided} {
				decision, err := c.Reserve(t.Context(), client.Check{})
				require.NoError(t, err)
				results, err := c.Batch(t.Context(), []client.Check{{}})
				require.NoError(t, err)
				for _, d := range []client.Decision{decision, results[0].Decision} {
					assert.Equal(t, c == open, d.Allowed)
					assert.Equal(t, reason, d.Reason)
					assert.Error(t, d.Failure)
				}
				_, err = c.Settle(t.Context(), decision.Ticket, client.Amounts{})
				assert.NoError(t, err, "there is nothing to settle")
				_, err = c.Quota(t.Context(), client.Subject{})
				assert.Error(t, err)
			}
		})
	}
}

func TestDefaultTimeout(t *testing.T) {
	c, err := client.New(hanging(t), "key")
	require.NoError(t, err)
	began := time.Now()
	decision, err := c.Check(t.Context(), client.Check{})
	require.NoError(t, err)
	assert.ErrorIs(t, decision.Failure, context.DeadlineExceeded)
	assert.WithinRange(t, time.Now(), began.Add(client.DefaultTimeout), began.Add(10*client.DefaultTimeout))
}

func TestCeilingIsAFailureWithItsProblem(t *testing.T) {
	f := start(t, onePerUser, apitest.NewClock().Drive, apitest.Setting(func(s *node.Settings) { s.TenantChecksPerSecond = 1 }))
	f.check(client.Check{})
	decision, err := f.Check(t.Context(), client.Check{})
	require.NoError(t, err)
	assert.True(t, decision.Allowed)
	isProblem(t, decision.Failure, 503, "tenant-ceiling", "CHECKS_PER_SECOND")
}

func TestAPlanThatDeniesInAnOutageDoesNotFailOpen(t *testing.T) {
	redis := testserver.StartRedis(t)
	f := start(t, `{"on_store_failure": "deny", "rules": [{"name": "r", "limit": 9, "period": "1h"}]}`,
		func(_ testing.TB, config *node.Config) {
			config.RedisURL, config.RedisTimeout = redis.URL(), 2*time.Second
		})
	redis.Kill()
	decision := f.check(client.Check{})
	assert.False(t, decision.Allowed)
	assert.Equal(t, client.StoreUnavailable, decision.Reason)
}

func TestTheCallersMistakesNeverFailOpen(t *testing.T) {
	f := start(t, onePerUser)
	refused := func(ctx context.Context, c *client.Client, check client.Check) error {
		decision, err := c.Check(ctx, check)
		assert.Zero(t, decision)
		return err
	}
	huge := strings.Repeat("x", 8<<20)
	for _, key := range []string{"", "hgk_wrong", f.team.Token, "a\nb", "a\x00", huge} {
		isProblem(t, refused(t.Context(), f.WithKey(key), client.Check{}), 401, "unauthenticated", "")
		_, err := f.WithKey(key).Batch(t.Context(), []client.Check{{}})
		isProblem(t, err, 401, "unauthenticated", "")
	}
	isProblem(t, refused(t.Context(), f.Client, client.Check{User: huge[:8193]}), 400, "invalid", "8 KiB")
	isProblem(t, refused(t.Context(), f.Client, client.Check{User: huge}), 413, "too-large", "16 KiB")
	isProblem(t, refused(t.Context(), f.Client, client.Check{Attrs: map[string]string{"a": "\xff"}}), 400, "invalid", "UTF-8")

	for _, url := range []string{answering(t, 200, "<html>"), answering(t, 200, "{}"), answering(t, 404, ""), answering(t, 301, "")} {
		assert.ErrorContains(t, refused(t.Context(), connect(t, url, "key"), client.Check{}), "check the URL")
		_, err := connect(t, url, "key").Batch(t.Context(), []client.Check{{}})
		assert.ErrorContains(t, err, "check the URL")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, refused(ctx, connect(t, hanging(t), "key"), client.Check{}), context.DeadlineExceeded)
	ctx, cancel = context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, refused(ctx, f.Client, client.Check{}), context.Canceled)
}
