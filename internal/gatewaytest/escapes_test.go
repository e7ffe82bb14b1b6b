package gatewaytest_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAppRunsTheMethodAndPathThatWereCounted(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, `{"rules": [{"name": "closed", "match": {"method": ["DELETE"]}, "limit": 0, "period": "1m"}]}`)
		for _, name := range []string{
			"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override", "X_HTTP_Method_Override", "X-Original-URL", "X-Rewrite-URL",
		} {
			got := client.sending(name, "DELETE").do(http.MethodPost, "/orders/7", "")
			assert.Equal(t, http.MethodPost, got.app.Method, name)
			assert.NotContains(t, got.body, "DELETE", name)
		}
	})
}

func TestClientCannotOpenAnHTTP2TunnelToTheApp(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(9))
		for _, connection := range []string{"Upgrade, HTTP2-Settings", "Upgrade"} {
			got := client.sending("Connection", connection, "Upgrade", "h2c", "HTTP2-Settings", "AAMAAABk").get("/")
			assert.Equal(t, 200, got.status)
			assert.False(t, got.app.Header.Get("Upgrade") != "" && got.app.Header.Get("HTTP2-Settings") != "", got.body)
		}
	})
}

func TestClientsHeadgateHeadersDoNotReachTheApp(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(99))
		names := []string{"X-Headgate-User", "X_Headgate_User", "X-Headgate-Owner", "X-Headgate-Plan", "X-Headgate-Ticket"}
		if !g.is(nginx) {
			names = append(names, "X-Headgate-Attr-Tier", "x-headgate-attr-anything", "X-Headgate-Cost", "X-Headgate-Key",
				"X-Headgate-Tenant", "X-Headgate-Max-Wait", "X-Headgate-Allow-Origin", "X-Headgate-Only",
				"X-Headgate-Units", "X-Headgate-Settles", "X-Headgate-Reserve")
		}
		for _, name := range names {
			got := client.sending(name, "forged").get("/")
			assert.Contains(t, []int{200, 400}, got.status, name)
			assert.NotContains(t, fmt.Sprint(got.app), "forged", name)
		}
	})
}

func TestNoSpellingOfASignedInPathIsAnonymous(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(99))
		for _, path := range []string{"/account", "/Account/orders", "/%61ccount/orders", "/account;a/orders"} {
			assert.Equal(t, 401, client.get(path).status, path)
		}
		assert.Equal(t, 200, client.get("/accounting").status)
	})
}

// Traefik has no way to ask Headgate after a failed sign-in.
func TestWrongPasswordsAreLimited(t *testing.T) {
	onEach(t, []gateway{nginx, caddy}, func(t *testing.T, g gateway) {
		_, _, url := protect(t, g, `{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 2, "period": "1m"},
			{"name": "per-user", "by": ["user"], "limit": 2, "period": "1m"}]}`)
		guesser := visitor{t: t, url: url, host: 2, user: "ann", password: "a guess"}.sending("X-Headgate-Cost", "0", "X-Forwarded-For", "198.51.100.1")
		assert.Contains(t, guesser.get("/account/").header.Get("WWW-Authenticate"), "Basic")
		assert.Equal(t, []int{401, 429, 429, 429}, guesser.statuses(4, "/account/"))
		wrong := guesser.get("/account/")
		assert.Equal(t, "30", wrong.header.Get("Retry-After"))
		guesser.password = password
		assert.Equal(t, timeless(wrong), timeless(guesser.get("/account/")), "a right guess looks the same")

		// The guesses cost ann nothing, and neither does the challenge that her browser gets first.
		for range 2 {
			assert.Equal(t, 401, visitor{t: t, url: url, host: 3}.get("/account/").status)
			assert.Equal(t, 200, visitor{t: t, url: url, host: 3, user: "ann"}.get("/account/").status)
		}
	})
}

// timeless blanks the headers that move with the clock.
func timeless(a answer) answer {
	for _, name := range []string{"Date", "X-RateLimit-Reset"} {
		if a.header.Get(name) != "" {
			a.header.Set(name, "some")
		}
	}
	return a
}

func TestGuidesWayToLimitWrongPasswordsInTraefik(t *testing.T) {
	t.Parallel()
	guesser, _ := visit(t, traefik.with("[sign-in, headgate]", fromGuide(t, "[headgate-no-user, headgate, sign-in]")), perAddress(2))
	guesser.user, guesser.password = "ann", "a guess"
	assert.Equal(t, []int{401, 401, 429}, guesser.statuses(3, "/account/"))
}
