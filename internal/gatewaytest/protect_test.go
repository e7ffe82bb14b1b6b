package gatewaytest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const perUserAndIP = `{"deny": [{"user": ["abuser"]}],
	"allow": [{"ip": ["198.51.100.1"]}, {"user": ["vip"]}, {"present": ["attr.staff"]}, {"endpoint": ["/free"]}, {"method": ["OPTIONS"]}],
	"rules": [
		{"name": "per-user", "by": ["user"], "limit": 2, "period": "1m"},
		{"name": "per-ip", "by": ["ip"], "limit": 3, "period": "1m"},
		{"name": "closed", "match": {"method": ["DELETE"], "endpoint": ["/orders/*"]}, "limit": 0, "period": "1m"}]}`

func TestAppIsLimitedPerUserAndPerIP(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		team, _, url := protect(t, g, perUserAndIP)
		assert.Equal(t, []int{200, 200, 200, 429}, visitor{t: t, url: url, host: 2}.statuses(4, "/"))
		assert.Equal(t, []int{200, 200, 429}, visitor{t: t, url: url, host: 3, user: "ann"}.statuses(3, "/account/"))

		rejected := visitor{t: t, url: url, host: 4, user: "ann"}.get("/account/")
		assert.Equal(t, 429, rejected.status)
		assert.Equal(t, []string{"30"}, rejected.header.Values("Retry-After"))
		assert.Contains(t, rejected.header.Get("RateLimit"), `"per-user";a=0`)

		allowed := visitor{t: t, url: url, host: 4, user: "bob"}.get("/account/")
		assert.Equal(t, "bob", allowed.app.Header.Get("X-Headgate-User"))
		if !g.is(traefik) {
			assert.Equal(t, []string{"1"}, allowed.header.Values("X-RateLimit-Remaining"))
			assert.Equal(t, `"per-user";q=2;w=60`, allowed.header.Get("RateLimit-Policy"))
		}
		assert.NotContains(t, allowed.header, "Retry-After")
		awaitUsage(team, "", 6, 3)
	})
}

// spoofed would each get a request past perUserAndIP, if Headgate saw them.
func spoofed(key string) http.Header {
	return http.Header{
		"X-Headgate-Key": {key}, "X-Headgate-User": {"vip", "vip"}, "X-Headgate-Cost": {"0"}, "X-Headgate-Attr-Staff": {"yes"},
		"X-Forwarded-For": {"198.51.100.1"}, "X-Real-Ip": {"198.51.100.1"}, "X-Forwarded-Uri": {"/free"}, "X-Forwarded-Method": {"OPTIONS"},
		"X-Headgate-Ticket": {"forged"}, "X-Headgate-Owner": {"forged"}, "X-Headgate-Plan": {"forged"},
	}
}

func TestClientChoosesNothingByHeaders(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		team, _, url := protect(t, g, perUserAndIP)
		team.PutPlan("unlimited", `{"rules": []}`)
		header := spoofed(team.NewKey(`{"name": "other", "plan": "unlimited"}`).Token)

		// Nobody checks a password outside /account/, so the name that comes with it counts for nothing.
		anonymous := visitor{t: t, url: url, host: 2, user: "vip", header: header}
		first := anonymous.get("/")
		assert.Empty(t, first.app.Header.Get("X-Headgate-User")+first.app.Header.Get("X-Headgate-Ticket"))
		assert.Equal(t, []int{200, 200, 429}, anonymous.statuses(3, "/"))
		assert.Equal(t, []int{200, 200, 429}, visitor{t: t, url: url, host: 3, user: "ann", header: header}.statuses(3, "/account/"))

		dropping := http.Header{"Connection": {"X-Headgate-User, X-Headgate-Key, X-Forwarded-For"}}
		assert.Equal(t, 429, visitor{t: t, url: url, host: 4, user: "ann", header: dropping}.get("/account/").status)
		assert.Equal(t, 429, visitor{t: t, url: url, host: 2, header: dropping}.get("/").status)
	})
}

func TestRequestReachesTheAppWholeAndWithoutOurKey(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		_, key, url := protect(t, g, perUserAndIP)
		got := visitor{t: t, url: url, header: http.Header{"Authorization": {"Bearer the-apps-own"}}}.do("POST", "/orders?page=2", "two pears")
		assert.Equal(t, []string{"POST", "/orders?page=2", "two pears"}, []string{got.app.Method, got.app.URI, got.app.Body})
		assert.Equal(t, "Bearer the-apps-own", got.app.Header.Get("Authorization"))
		assert.NotContains(t, fmt.Sprint(got), key.Token)
	})
}

func TestEachRefusalHasItsStatus(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		team, key, url := protect(t, g, perUserAndIP)
		anyone := visitor{t: t, url: url}
		assert.Equal(t, 403, visitor{t: t, url: url, user: "abuser"}.get("/account/").status)

		never := anyone.do("DELETE", "/orders/7", "")
		assert.Equal(t, 429, never.status)
		assert.NotContains(t, never.header, "Retry-After")

		stranger := anyone.get("/account/")
		assert.Equal(t, 401, stranger.status)
		assert.Contains(t, stranger.header.Get("WWW-Authenticate"), "Basic")
		assert.Contains(t, []int{400, 414}, anyone.get(strings.Repeat("/a", 4100)).status)

		team.Delete("/v1/keys/" + key.ID).Is(204)
		if g.is(traefik) {
			assert.Equal(t, 401, anyone.get("/").status)
		} else {
			assert.Equal(t, 500, anyone.get("/").status)
		}
		require.NoError(t, team.API.Node.Close())
		assert.Contains(t, []int{500, 502}, anyone.get("/").status)
	})
}

func redisIsDown(t testing.TB, config *node.Config) {
	config.RedisURL = "redis://" + testserver.FreeAddr(t)
}

const denyInOutage = `{"on_store_failure": "deny", "rules": [{"name": "r", "limit": 9, "period": "1m"}]}`

func TestOutageAndCeilingAre503(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		_, _, url := protect(t, g, denyInOutage, redisIsDown, apitest.Setting(func(s *node.Settings) { s.TenantChecksPerSecond = 1 }))
		for _, cause := range []string{"the store", "the ceiling"} {
			got := visitor{t: t, url: url}.get("/")
			assert.Equal(t, 503, got.status, cause)
			assert.Equal(t, "1", got.header.Get("Retry-After"), cause)
		}
	})
}

func TestAppCanFreeItsSlot(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		_, key, url := protect(t, g, `{"rules": [{"name": "r", "algorithm": "concurrency", "limit": 1}]}`)
		anyone := visitor{t: t, url: url}
		first := anyone.get("/")
		assert.NotContains(t, first.header, "X-Headgate-Ticket")
		assert.Equal(t, 429, anyone.get("/").status)
		key.Post("/v1/settle", `{"ticket": "`+first.app.Header.Get("X-Headgate-Ticket")+`"}`).Is(200)
		assert.Equal(t, 200, anyone.get("/").status)
	})
}
