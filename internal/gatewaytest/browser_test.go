package gatewaytest_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func preflight(t *testing.T, url string) answer {
	return visitor{t: t, url: url}.sending("Origin", appOrigin, "Access-Control-Request-Method", "PUT",
		"Access-Control-Request-Headers", "authorization,content-type").do(http.MethodOptions, "/orders", "")
}

func assertPageCanRead(t *testing.T, got answer, status int) {
	t.Helper()
	assert.Equal(t, status, got.status)
	assert.Equal(t, []string{"*"}, got.header.Values("Access-Control-Allow-Origin"))
	assert.Contains(t, got.header.Get("Access-Control-Expose-Headers"), "Retry-After")
}

func TestPageCanReadARejection(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, perAddress(1))
		page := client.sending("Origin", appOrigin)
		assert.Equal(t, []string{appOrigin}, page.get("/").header.Values("Access-Control-Allow-Origin"), "the app's policy holds")
		rejected := page.get("/")
		assertPageCanRead(t, rejected, 429)
		assert.Equal(t, "60", rejected.header.Get("Retry-After"))
		assert.NotContains(t, rejected.header, "Access-Control-Allow-Credentials")
	})
}

func TestPageWithCookiesCanReadARejectionIfItsOriginIsNamed(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		client, _ := visit(t, g.with(` "*"`, " "+appOrigin), perAddress(0))
		rejected := client.sending("Origin", "https://other.example").get("/")
		assert.Equal(t, []string{appOrigin}, rejected.header.Values("Access-Control-Allow-Origin"))
		assert.Equal(t, "true", rejected.header.Get("Access-Control-Allow-Credentials"))
	})
}

func TestGuidesPlanKeepsPreflightsOutOfTheLimit(t *testing.T) {
	onEach(t, protecting, func(t *testing.T, g gateway) {
		fromGuide(t, "limit: 100, period: 1m, except: [{method: [OPTIONS]}]")
		client, _ := visit(t, g, `{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 2, "period": "1m", "except": [{"method": ["OPTIONS"]}]}]}`)
		for _, status := range []int{200, 200, 429} {
			assert.Equal(t, 200, preflight(t, client.url).status)
			assert.Equal(t, status, client.do(http.MethodPut, "/orders", "{}").status)
		}
	})
}

func TestPageOnAnotherOriginGetsItsWholeLimit(t *testing.T) {
	t.Parallel()
	customer, _ := visit(t, nginxSelling, perAddress(2))
	for _, status := range []int{200, 200, 429} {
		asked := preflight(t, customer.url)
		assertPageCanRead(t, asked, 204)
		assert.Equal(t, "PUT", asked.header.Get("Access-Control-Allow-Methods"))
		assert.Equal(t, "authorization,content-type", asked.header.Get("Access-Control-Allow-Headers"))
		assertPageCanRead(t, customer.sending("Origin", appOrigin).do(http.MethodPut, "/orders", "{}"), status)
	}
	assertPageCanRead(t, visitor{t: t, url: customer.url}.do(http.MethodOptions, "/orders", ""), 401)
}
