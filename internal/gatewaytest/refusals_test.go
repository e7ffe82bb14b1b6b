package gatewaytest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const (
	browserAccepts = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
	breakerPlan    = `{"rules": [{"name": "b", "algorithm": "breaker", "period": "1m", "min_calls": 2, "error_ratio": 1, "open_for": "30s"}]}`
)

// behindMock puts the sample app behind a gateway whose Headgate is the handler.
func behindMock(t *testing.T, g gateway, headgate http.HandlerFunc) visitor {
	mock := httptest.NewServer(headgate)
	t.Cleanup(mock.Close)
	client, _ := visit(t, g.with(shippedHeadgate, mock.Listener.Addr().String()), perAddress(1))
	return client
}

func refusing(status int, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Headgate-Reason", reason)
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"allowed": false, "reason": %q}`, reason)
	}
}

func assertRefused(t *testing.T, got answer, status int, retryAfter string) {
	t.Helper()
	assert.Equal(t, status, got.status)
	assert.Equal(t, []string{retryAfter}, got.header.Values("Retry-After"))
}

func openBreaker(key *apitest.Key) {
	for range 2 {
		key.Post("/v1/settle", `{"failed": true, "ticket": "`+key.Check(`{}`).Is(200).Text("ticket")+`"}`).Is(200)
	}
}

func TestBanReachesTheCaller(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, `{"rules": [{"name": "r", "by": ["ip"], "limit": 1, "period": "1m", "ban": {"for": ["10m"]}}]}`)
		assert.Equal(t, []int{200, 429}, client.statuses(2, "/"))
		assertRefused(t, client.get("/"), 429, "600")
	})
}

func TestOpenBreakerReachesTheCaller(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, key := visit(t, g, breakerPlan)
		openBreaker(key)
		assertRefused(t, client.get("/"), 429, "30")
	})
}

func TestGatewayThatNeverSettlesTakesNoProbe(t *testing.T) {
	onEach(t, append(protecting, nginxSelling), func(t *testing.T, g gateway) {
		clock := apitest.NewClock()
		team := apitest.Start(t, clock.Drive).SignUp(t)
		key := team.KeyOn(breakerPlan)
		client := g.visitor(t, g.start(t, team, key.Token), key)
		assert.Empty(t, client.get("/").app.Header.Get("X-Headgate-Ticket"))
		openBreaker(key)
		clock.Advance(30 * time.Second)
		assert.Equal(t, []int{200, 200}, client.statuses(2, "/"))
		key.Check(`{}`).Is(200)
		assert.Equal(t, 429, client.get("/").status, "a probe is under way")
	})
}

func TestGuidesWayToLetTheAppReportToABreaker(t *testing.T) {
	t.Parallel()
	client, key := visit(t, nginx.with(checkLocation, checkLocation+fromGuide(t, "proxy_set_header X-Headgate-Settles true;")), breakerPlan)
	for range 2 {
		key.Post("/v1/settle", `{"failed": true, "ticket": "`+client.get("/").app.Header.Get("X-Headgate-Ticket")+`"}`).Is(200)
	}
	assertRefused(t, client.get("/"), 429, "30")
}

func TestTimedDenialKeepsItsRetryTime(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		assertRefused(t, behindMock(t, g, refusing(403, "denied")).get("/"), 403, "7")
	})
}

func TestFailedHandoffIsNoPermission(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		if g.is(nginxLua) {
			g = g.withOption("fail_open = true")
		}
		assertRefused(t, behindMock(t, g, refusing(503, "handoff_failed")).get("/"), 503, "7")
	})
}

func TestWaitingRoomGivesABrowserAPage(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		// It is as long as a message may be, and grows five times when it is escaped.
		message := `<b>Soldes d'été</b>\n$host {seconds} ` + strings.Repeat("&", 980)
		client, key := visit(t, g, `{"rules": [{"name": "sale", "algorithm": "waiting_room", "limit": 1, "max_queue": 2, "message": "`+message+`"}]}`)
		key.Check(`{"user": "inside"}`).Is(200)
		key.Check(`{"user": "ahead"}`).Is(429)
		assertRefused(t, client.get("/"), 429, "6")
		assert.NotContains(t, client.get("/").body, "Your place in line")

		browser := client.sending("Accept", browserAccepts)
		for _, path := range []string{"/", "/shoes.png?size=9"} {
			page := assertPage(t, browser.get(path), "6")
			assert.Contains(t, page, `<b id="position">2</b>`)
			assert.Contains(t, page, "about 10 minutes")
			assert.Contains(t, page, "&lt;b&gt;Soldes d&#39;été&lt;/b&gt; $host {seconds} "+strings.Repeat("&amp;", 980))
		}
		assert.Contains(t, browser.get("/?a=1&b='2'").body, `content="6; url=?a=1&amp;b=&#39;2&#39;">`)
		assert.Contains(t, browser.get("/?"+strings.Repeat("&", 7000)).body, `content="6">`)
		assertPage(t, browser.do(http.MethodPost, "/cart", "item=1"), "6")

		latecomer := browser
		latecomer.host = 2
		assert.Contains(t, assertPage(t, latecomer.get("/"), "20"), "The line is full")
		latecomer.header = client.header
		assertRefused(t, latecomer.get("/"), 429, "20")

		key.Post("/v1/leave", `{"user": "inside"}`).Is(200)
		key.Post("/v1/leave", `{"user": "ahead"}`).Is(200)
		admitted := browser.get("/")
		assert.Equal(t, 200, admitted.status)
		assert.Empty(t, admitted.header.Values("Cache-Control"))
	})
}

func TestSignedInVisitorWhoIsEarlyGetsAPageWithoutAPosition(t *testing.T) {
	onEach(t, append(protecting, settling...), func(t *testing.T, g gateway) {
		client, _ := visit(t, g, `{"rules": [{"name": "sale", "algorithm": "waiting_room", "limit": 5, "opens_at": "2090-01-01T00:00:00Z"}]}`)
		client.user = "ann"
		page := assertPage(t, client.sending("Accept", browserAccepts).get("/account/"), "20")
		assert.Contains(t, page, "We have not opened yet")
		assert.NotContains(t, page, `id="position"`)
	})
}

func assertPage(t *testing.T, got answer, seconds string) string {
	t.Helper()
	assertRefused(t, got, 429, seconds)
	assert.Equal(t, []string{"text/html; charset=utf-8"}, got.header.Values("Content-Type"))
	assert.Equal(t, []string{"no-store"}, got.header.Values("Cache-Control"))
	assert.Empty(t, got.header.Values("X-Headgate-Page"))
	assert.Contains(t, got.body, `<meta http-equiv="refresh" content="`+seconds+`; url=?`)
	return got.body
}
