package client_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
)

var proxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("10.0.0.0/8")}

func TestAppIsLimitedPerUserAndPerIPAndShowsInUsage(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, `{"deny": [{"user": ["abuser"]}], "rules": [
			{"name": "per-user", "by": ["user"], "limit": 2, "period": "1d", "message": "slow down"},
			{"name": "per-ip", "by": ["ip"], "limit": 3, "period": "1d", "match": {
				"attrs": {"app": ["sample"]}, "method": ["GET", "POST"], "endpoint": ["/orders", "/grpc.health.v1.Health/*"]}}]}`)
		var served atomic.Int64
		get := serve(t, app{headgate: f.Client, trusted: proxies, handle: func(ctx context.Context) {
			decision, _ := client.FromContext(ctx)
			assert.Equal(t, f.key.ID, decision.Owner)
			served.Add(1)
		}})
		as := func(user, ip string) answer { return get(t.Context(), userHeader, user, forwardedFor, ip) }

		assert.Equal(t, "1", as("a", "203.0.113.1").header.Get("X-RateLimit-Remaining"))
		assert.Equal(t, "SERVING", as("a", "203.0.113.1").text)
		byUser := as("a", "203.0.113.2")
		assert.Equal(t, 429, byUser.status)
		assert.Contains(t, byUser.text, "slow down")
		assert.Contains(t, byUser.header.Get("RateLimit"), `"per-user"`)
		assert.NotEmpty(t, byUser.header.Get("Retry-After"))

		assert.Equal(t, 200, as("b", "203.0.113.1").status)
		byIP := as("c", "203.0.113.1")
		assert.Equal(t, 429, byIP.status)
		assert.Contains(t, byIP.header.Get("RateLimit"), `"per-ip"`)
		assert.Equal(t, 200, as("c", "203.0.113.2").status)
		assert.Equal(t, 403, as("abuser", "203.0.113.3").status)

		assert.EqualValues(t, 4, served.Load())
		apitest.Eventually(t, "usage has the traffic", func() bool { return f.team.Get("/v1/usage").At("checks").Int() == 7 })
		f.team.Get("/v1/usage").Has(`{"allowed": 4, "rejected": 3}`)
	})
}

func TestEndUsersCannotChooseTheirAddress(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, onePerIP)
		direct, proxied := serve(t, app{headgate: f.Client}), serve(t, app{headgate: f.Client, trusted: proxies})
		assert.Equal(t, 200, direct(t.Context()).status)
		for _, claim := range []string{"203.0.113.9", "nonsense"} {
			assert.Equal(t, 429, direct(t.Context(), forwardedFor, claim).status)
		}
		assert.Equal(t, 429, proxied(t.Context()).status, "the proxy's own request")

		assert.Equal(t, 200, proxied(t.Context(), forwardedFor, "203.0.113.1").status)
		for _, chain := range []string{
			"198.51.100.1, 203.0.113.1", "nonsense,,203.0.113.1:4711", "[::ffff:203.0.113.1], 10.1.1.1", "10.1.1.1, 203.0.113.1, [::ffff:10.0.0.1]:80",
		} {
			assert.Equal(t, 429, proxied(t.Context(), forwardedFor, chain).status, chain)
		}
		assert.Equal(t, 429, proxied(t.Context(), forwardedFor, "198.51.100.2", forwardedFor, "203.0.113.1").status)
		assert.Equal(t, 400, proxied(t.Context(), forwardedFor, "198.51.100.3, nonsense").status)

		assert.Equal(t, 429, direct(t.Context(), ipHeader, "203.0.113.1").status, "the hook's address")
		assert.Equal(t, 400, direct(t.Context(), ipHeader, "nonsense").status)
	})
}

func TestAUnixSocketsPeerIsLoopback(t *testing.T) {
	f := start(t, onePerIP)
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.RemoteAddr = "@"
	app{headgate: f.Client}.plain().ServeHTTP(httptest.NewRecorder(), request)
	assert.False(t, f.check(client.Check{IP: "127.0.0.1"}).Allowed)
}

func TestOddUsersAreRefused(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		get := serve(t, app{headgate: start(t, onePerUser).Client})
		for _, user := range []string{strings.Repeat("u", 8193), strings.Repeat("u", 500_000), "caf\xe9"} {
			assert.Equal(t, 400, get(t.Context(), userHeader, user).status)
		}
	})
}

func TestNoSpellingOfAPathDodgesItsRule(t *testing.T) {
	f := start(t, `{"rules": [{"name": "r", "match": {"endpoint": ["/orders/{id}"]}, "limit": 0, "period": "1h"}]}`)
	sample := app{headgate: f.Client}
	rawGin := sample.gin()
	rawGin.UseRawPath = true
	for name, c := range map[string]struct {
		handler      http.Handler
		escapedSlash string
	}{"http": {sample.plain(), "/orders/a%2Fb"}, "gin": {sample.gin(), "/orders%2F1"}, "raw gin": {rawGin, "/orders/a%2Fb"}} {
		at := serveHTTP(t, c.handler)
		for path, want := range map[string]int{
			"/orders": 200, "/%6Frders/1": 429, "/orders/%ff": 429, "/orders/a%252Fb": 429, "/orders/a%3Fb": 429, c.escapedSlash: 429,
			"/orders/1?" + strings.Repeat("q", 20_000): 429,
			"/orders/" + strings.Repeat("1", 9000):     400, "/orders/" + strings.Repeat("1", 500_000): 400,
			"/orders/%2e%2e": 400, "/orders/.": 400,
		} {
			assert.Equal(t, want, at(path)(t.Context()).status, "%s %.30s", name, path)
		}
	}
}

func TestWrongKeys(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, onePerIP)
		get := serve(t, app{headgate: f.Client, usersKey: true})
		for _, key := range []string{"", "hgk_wrong", "\xff", strings.Repeat("k", 500_000)} {
			assert.Equal(t, 401, get(t.Context(), keyHeader, key).status)
		}
		other := f.team.NewKey(`{"name": "other", "plan": "p"}`).Token
		for _, key := range []string{f.key.Token, other} {
			assert.Equal(t, 200, get(t.Context(), keyHeader, key).status)
			assert.Equal(t, 429, get(t.Context(), keyHeader, key).status)
		}

		log := &apitest.Log{}
		get = serve(t, app{headgate: connect(t, f.team.API.URL, "hgk_wrong", client.WithLogger(slog.New(slog.NewTextHandler(log, nil))))})
		for range 3 {
			assert.Equal(t, 500, get(t.Context()).status)
		}
		assert.Equal(t, 1, strings.Count(log.String(), "(401)"))
		assert.NotContains(t, log.String(), "hgk_wrong")
	})
}

func TestOnlyTheSellersKeysPass(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, onePerIP)
		pasted := client.WithTenant(" " + f.team.Get("/v1/me").Text("tenant.id") + "\n")
		get := serve(t, app{headgate: connect(t, f.team.API.URL, "", pasted), usersKey: true})
		assert.Equal(t, 401, get(t.Context(), keyHeader, f.team.API.SignUp(t).KeyOn(onePerIP).Token).status)
		assert.Equal(t, 200, get(t.Context(), keyHeader, f.key.Token).status)
	})
}

// An unset variable must not switch the guard off, nor an id that cannot be sent look like an outage.
func TestTenantMustBeAnID(t *testing.T) {
	for _, id := range []string{"", " ", "My team", "a\nb"} {
		_, err := client.New("http://127.0.0.1:8080", "", client.WithTenant(id))
		assert.ErrorContains(t, err, "tenant's id", "%q", id)
	}
}

func TestMiddlewareInAnOutage(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		url := hangingUp(t)
		assert.Equal(t, "SERVING", serve(t, app{headgate: connect(t, url, "key")})(t.Context()).text)
		assert.Equal(t, 503, serve(t, app{headgate: connect(t, url, "key", client.FailClosed())})(t.Context()).status)
	})
}

func TestFallbackAnswersInPlaceOfTheHandler(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		get := serve(t, app{headgate: start(t, onePerIP).Client, fallback: true})
		assert.Equal(t, "SERVING", get(t.Context()).text)
		second := get(t.Context())
		assert.Equal(t, "NOT_SERVING", second.text)
		assert.NotEmpty(t, second.header.Get("Retry-After"))
	})
}

func TestMiddlewareSitsOutTheQueue(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, `{"rules": [{"name": "r", "algorithm": "leaky_bucket", "limit": 5, "period": "1s", "max_wait": "1s"}]}`, apitest.NewClock().Drive)
		get := serve(t, app{headgate: f.Client})
		f.check(client.Check{})
		began := time.Now()
		assert.Equal(t, 200, get(t.Context()).status)
		assert.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)
	})
}
