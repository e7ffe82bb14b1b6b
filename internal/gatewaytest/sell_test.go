package gatewaytest_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func sell(t *testing.T, options ...apitest.Option) (*apitest.Team, string) {
	team := newTeam(t, options...)
	return team, nginxSelling.start(t, team, "")
}

func TestEachCustomerIsHeldToTheirOwnPlan(t *testing.T) {
	t.Parallel()
	team, url := sell(t)
	team.PutPlan("small", perUserAndIP)
	team.PutPlan("large", `{"deny": [{"ip": ["127.0.0.9"]}], "rules": [{"name": "all", "limit": 4, "period": "1m"}]}`)
	acme := team.NewKey(`{"name": "k", "plan": "small", "owner": "acme"}`)
	globex := team.NewKey(`{"name": "k", "plan": "large", "owner": "globex"}`)

	header := spoofed(globex.Token)
	header.Set("Authorization", "bearer  "+acme.Token)
	assert.Equal(t, 400, visitor{t: t, url: url, host: 2, header: header}.get("/").status)
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "X-Headgate-") && name != "X-Headgate-Key"
	})
	customer := visitor{t: t, url: url, host: 2, header: header}
	first := customer.get("/")
	assert.Equal(t, []string{"acme"}, first.app.Header.Values("X-Headgate-Owner"))
	assert.Equal(t, []string{"small"}, first.app.Header.Values("X-Headgate-Plan"))
	assert.Equal(t, "2", first.header.Get("X-RateLimit-Remaining"))
	assert.NotContains(t, first.body, acme.Token)
	assert.Equal(t, []int{200, 200}, customer.statuses(2, "/"))
	rejected := customer.get("/")
	assert.Equal(t, 429, rejected.status)
	assert.Equal(t, "20", rejected.header.Get("Retry-After"))
	assert.JSONEq(t, `{"reason": "rate_limited"}`, rejected.body)

	assert.Equal(t, 200, visitor{t: t, url: url, host: 3, header: bearing(acme.Token)}.get("/").status)
	assert.Equal(t, []int{200, 200, 200, 200, 429}, visitor{t: t, url: url, host: 2, header: bearing(globex.Token)}.statuses(5, "/"))
	assert.Equal(t, 403, visitor{t: t, url: url, host: 9, header: bearing(globex.Token)}.get("/").status)
	awaitUsage(team, "?owner=acme", 4, 1)
	awaitUsage(team, "?owner=globex", 4, 2)
}

func TestOnlyTheSellersLiveKeysOpenTheAPI(t *testing.T) {
	t.Parallel()
	team, url := sell(t)
	revoked := team.KeyOn(`{"rules": []}`)
	team.Delete("/v1/keys/" + revoked.ID).Is(204)
	stranger := team.API.SignUp(t)
	foreign := bearing(stranger.KeyOn(`{"rules": []}`).Token)
	foreign.Set("X-Headgate-Tenant", stranger.Get("/v1/me").Text("tenant.id"))

	for _, header := range []http.Header{nil, bearing("hgk_" + strings.Repeat("0", 48)), bearing(revoked.Token), bearing(team.Token), foreign} {
		got := visitor{t: t, url: url, header: header}.get("/")
		assert.Equal(t, 401, got.status)
		assert.Equal(t, "Bearer", got.header.Get("WWW-Authenticate"))
	}
}

func TestCustomerSeesAnOutageAs503(t *testing.T) {
	t.Parallel()
	team, url := sell(t, redisIsDown)
	assert.Equal(t, 503, visitor{t: t, url: url, header: bearing(team.KeyOn(denyInOutage).Token)}.get("/").status)
}
