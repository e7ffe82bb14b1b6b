package gatewaytest_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func perAddress(limit int) string {
	return fmt.Sprintf(`{"rules": [{"name": "per-ip", "by": ["ip"], "limit": %d, "period": "1m"}]}`, limit)
}

// countConnections relays requests to Headgate.
func countConnections(t *testing.T, headgate string) (address string, count *atomic.Int64) {
	count = new(atomic.Int64)
	relay := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: headgate}))
	relay.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			count.Add(1)
		}
	}
	relay.Start()
	t.Cleanup(relay.Close)
	return relay.Listener.Addr().String(), count
}

func TestConnectionToHeadgateIsKept(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		team := newTeam(t)
		key := team.KeyOn(perAddress(20))
		relay, connections := countConnections(t, team.API.Node.Address())
		client := g.visitor(t, g.with(shippedHeadgate, relay).start(t, team, key.Token), key)
		assert.Equal(t, append(slices.Repeat([]int{200}, 20), slices.Repeat([]int{429}, 20)...), client.statuses(40, "/"))
		// A request can come just before the last one's connection is back in the gateway's pool.
		assert.LessOrEqual(t, connections.Load(), int64(3))
	})
}

func TestWebSocketIsServedAndLimited(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(1))
		client = client.sending("Connection", "keep-alive, Upgrade", "Upgrade", "websocket")
		response, err := client.send(http.MethodGet, "/chat", "")
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusSwitchingProtocols, response.StatusCode)
		_, err = io.WriteString(response.Body.(io.Writer), "hello\n")
		require.NoError(t, err)
		assertNextLine(t, response.Body, "hello\n")
		assert.Equal(t, 429, client.get("/chat").status)
	})
}

func assertNextLine(t *testing.T, from io.Reader, want string) {
	line, err := bufio.NewReader(from).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, want, line)
}

func TestStreamedAnswerArrivesBeforeItEnds(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(1))
		response, err := client.send(http.MethodGet, "/events", "")
		require.NoError(t, err)
		defer response.Body.Close()
		assertNextLine(t, response.Body, "data: first\n")
	})
}

func TestAppsOwnAnswersPassThrough(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, key := visit(t, g, `{"rules": [{"name": "r", "limit": 9, "period": "1m"}]}`)
		got := client.get("/")
		assert.Equal(t, client.url, got.app.Header.Get("X-Forwarded-Proto")+"://"+got.app.Host)
		assert.Equal(t, []string{"session=1", "theme=dark"}, got.header.Values("Set-Cookie"))
		assert.Len(t, got.header.Values("Access-Control-Allow-Origin"), 1)
		if !g.is(traefik) {
			assert.Equal(t, []string{"9"}, got.header.Values("X-RateLimit-Limit"))
		}
		for _, status := range []int{401, 403, 429, 500} {
			got := client.get(fmt.Sprint("/?status=", status))
			assert.Equal(t, status, got.status)
			assert.Equal(t, []string{"77"}, got.header.Values("Retry-After"))
			assert.Contains(t, got.body, `"URI"`)
		}
		assert.EqualValues(t, 5, key.Get("/v1/quota").At("rules.0.used").Int(), "each request is charged once")
	})
}

func TestClientOfHTTP10NeedsNoHost(t *testing.T) {
	onEach(t, nginxFiles, func(t *testing.T, g gateway) {
		client, key := visit(t, g, perAddress(1))
		conn, err := client.dial(t.Context(), "tcp", strings.TrimPrefix(client.url, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET / HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", key.Token)
		assertNextLine(t, conn, "HTTP/1.1 200 OK\r\n")
	})
}
