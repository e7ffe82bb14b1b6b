// Package gatewaytest_test runs the configurations in deploy/ on real proxies, in front of a sample app.
package gatewaytest_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const password = "open sesame"

// received is what the sample app answers: the request as it arrived.
type received struct {
	Method, URI, Body string
	Header            http.Header
}

func startApp(t *testing.T) string {
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(received{r.Method, r.RequestURI, string(body), r.Header})
	}))
	t.Cleanup(app.Close)
	return app.Listener.Addr().String()
}

// shipped is a file of deploy/ with its addresses, and the placeholders given, filled in.
func shipped(t *testing.T, name string, api *apitest.API, listen, listenPrefix string, placeholders ...string) func(string) string {
	text, err := os.ReadFile("../../deploy/" + name)
	require.NoError(t, err)
	replacements := append([]string{"127.0.0.1:8080", api.Node.Address(), "127.0.0.1:3000", startApp(t)}, placeholders...)
	for i := 0; i < len(replacements); i += 2 {
		require.Contains(t, string(text), replacements[i])
	}
	require.Contains(t, string(text), listen)
	return func(address string) string {
		return strings.NewReplacer(append(replacements, listen, listenPrefix+address)...).Replace(string(text))
	}
}

// A gateway protects the sample app with one API key, and knows the users ann, bob and abuser.
type gateway func(t *testing.T, api *apitest.API, key string) (url string)

func nginx(t *testing.T, api *apitest.API, key string) string {
	return testserver.StartNginx(t, testserver.Site{
		Config: shipped(t, "nginx.conf", api, "listen 8000", "listen ", "YOUR_API_KEY", key),
		Files:  map[string]string{"users.htpasswd": users(":{PLAIN}" + password)},
	})
}

func caddy(t *testing.T, api *apitest.API, key string) string {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	return testserver.StartCaddy(t, testserver.Site{
		// Caddy's time to connect also runs while a busy machine keeps Caddy itself waiting.
		Config: shipped(t, "Caddyfile", api, ":8000", "http://", "YOUR_API_KEY", key, "dial_timeout 1s", "dial_timeout 15s"),
		Files:  map[string]string{"users.caddy": users(" " + string(hash))},
	})
}

func users(secret string) string {
	return "ann" + secret + "\nbob" + secret + "\nabuser" + secret + "\n"
}

func onEachGateway(t *testing.T, test func(t *testing.T, start gateway)) {
	t.Parallel()
	for name, start := range map[string]gateway{"nginx": nginx, "caddy": caddy} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start)
		})
	}
}

// visitor is an end client, which connects from 127.0.0.host.
type visitor struct {
	t      *testing.T
	url    string
	host   byte
	user   string
	header http.Header
}

type answer struct {
	status int
	header http.Header
	body   string
	app    received
}

func (v visitor) get(path string) answer { return v.do(http.MethodGet, path, "") }

func (v visitor) do(method, path, body string) answer {
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(body))
	require.NoError(v.t, err)
	if v.header != nil {
		request.Header = v.header.Clone()
	}
	if v.user != "" {
		request.SetBasicAuth(v.user, password)
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, max(v.host, 1))}}
	transport := &http.Transport{DialContext: dialer.DialContext}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	got := answer{status: response.StatusCode, header: response.Header, body: string(text)}
	if got.status == http.StatusOK {
		require.NoError(v.t, json.Unmarshal(text, &got.app), "not the app's answer: %s", text)
	}
	return got
}

func (v visitor) statuses(times int, path string) (seen []int) {
	for range times {
		seen = append(seen, v.get(path).status)
	}
	return seen
}

func awaitUsage(team *apitest.Team, query string, allowed, rejected int64) {
	apitest.Eventually(team.T, "the traffic is in the usage", func() bool {
		usage := team.Get("/v1/usage" + query)
		return usage.At("allowed").Int() == allowed && usage.At("rejected").Int() == rejected
	})
}
