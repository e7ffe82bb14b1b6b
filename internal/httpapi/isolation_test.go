package httpapi_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// belongings makes one of everything, with "private" in its name, and returns the id of each by the
// path of its collection.
func belongings(team *apitest.Team) (*apitest.Key, map[string]string) {
	team.PutPlan("private", tenAnHour)
	key := team.NewKey(`{"name": "private", "plan": "private", "owner": "private"}`)
	team.Put("/v1/owners/private", `{"anchor_day": 3}`).Is(201)
	key.Check(`{}`).Is(200)
	made := func(path, body string) string { return team.Post(path, body).Is(201).Text("id") }
	ids := map[string]string{
		"members": team.Get("/v1/me").Text("member_id"), "invitations": made("/v1/invitations", `{"role": "viewer", "email": "private@example.com"}`),
		"bans": aBan(team), "plans": "private", "owners": "private", "keys": key.ID,
		"alerts": made("/v1/alerts", `{"name": "private", "channels": []}`), "incidents": anIncident(team),
		"tokens":   made("/v1/tokens", `{"name": "private", "access": "read"}`),
		"channels": made("/v1/channels", `{"name": "private", "type": "webhook", "url": "http://localhost:1/private"}`),
	}
	ids["grants"] = made("/v1/owners/private/grants", `{"rule": "private", "amount": 5}`)
	apitest.Eventually(team.T, "there is a statement", func() bool { return team.Get("/v1/statements").At("items.#").Int() == 1 })
	apitest.Eventually(team.T, "the checks are in the usage", func() bool { return team.Get("/v1/usage").At("checks").Int() == 3 })
	return key, ids
}

func aBan(team *apitest.Team) (id string) {
	team.PutPlan("trap", `{"rules": [{"name": "private", "limit": 0, "period": "1s", "ban": {"for": ["1h"]}}]}`)
	team.NewKey(`{"name": "private", "plan": "trap"}`).Check(`{}`).Is(429)
	apitest.Eventually(team.T, "the ban is listed", func() bool {
		id = team.Get("/v1/bans").Text("items.0.id")
		return id != ""
	})
	return id
}

func anIncident(team *apitest.Team) (id string) {
	team.Post("/v1/alerts", `{"name": "private", "type": "quota", "channels": []}`).Is(201)
	team.KeyOn(`{"rules": [{"name": "private", "algorithm": "calendar", "limit": 1, "period": "day", "credits": true}]}`).Check(`{}`).Is(200)
	apitest.Eventually(team.T, "the quota alert goes off", func() bool {
		id = team.Get("/v1/incidents").Text("items.0.id")
		return id != ""
	})
	return id
}

// validBodies are for the routes that refuse {} before they look for their object.
var validBodies = map[string]string{"previewPlan": `{"plan": {"rules": []}}`, "setRole": `{"role": "viewer"}`, "putPlan": noLimitPlan, "rollBackPlan": `{"version": 1}`}

func (r route) naming(t *testing.T, ids map[string]string) string {
	path := strings.Replace(r.path, "{version}", "1", 1)
	id, known := ids[strings.Split(path, "/")[2]]
	require.True(t, known || path == r.with(""), "belongings makes nothing for %s", r.path)
	return pathParameter.ReplaceAllLiteralString(path, id)
}

// lastSecond changes by itself, whatever the test's clock says.
var lastSecond = regexp.MustCompile(`"checks_per_second":\d+`)

func everythingReadable(t *testing.T, team *apitest.Team, ids map[string]string) map[string]string {
	seen := map[string]string{}
	for _, r := range routes() {
		if r.takes("Management") && r.method == http.MethodGet {
			seen[r.path] = team.Get(r.naming(t, ids)).Is(200).Body
		}
	}
	seen["/v1/ceilings"] = lastSecond.ReplaceAllString(seen["/v1/ceilings"], "")
	return seen
}

func TestAnotherTenantSeesAndChangesNothing(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team, stranger := api.SignUp(t), api.SignUp(t)
		key, ids := belongings(team)
		before := everythingReadable(t, team, ids)

		stranger.Post("/v1/keys", `{"name": "k", "plan": "private"}`).Fails(400, "does not exist")
		var puts []route
		for _, r := range routes() {
			switch hasObject := r.with("") != r.path; {
			case !r.takes("Management"):
			case r.method == http.MethodPut && hasObject:
				puts = append(puts, r)
			case r.OperationID == "createGrant":
				stranger.Post(r.naming(t, ids), `{"rule": "private", "amount": 1}`).Fails(400, "no plan has")
			case r.OperationID == "listGrants":
				stranger.Get(r.naming(t, ids)).Has(`{"items.#": 0}`)
			case r.OperationID == "voidGrant":
				stranger.Delete("/v1/owners/private/grants/" + ids["grants"]).Fails(404)
			case r.OperationID == "patchOwner": // makes the stranger's own, as a PUT does
			case hasObject:
				stranger.Do(r.method, r.naming(t, ids), bodyFor(r)).Fails(404)
			case r.method == http.MethodGet:
				list := stranger.Get(r.path).Is(200).Body
				assert.NotContains(t, list, "private", r.path)
				assert.NotContains(t, list, team.Email, r.path)
			}
		}
		for _, r := range puts {
			stranger.Put(r.naming(t, ids), bodyFor(r)).Is(201)
		}

		assert.Equal(t, before, everythingReadable(t, team, ids))
		key.Check(`{}`).Is(200).Has(`{"remaining": 8}`)
	})
}

func bodyFor(r route) string {
	if body, ok := validBodies[r.OperationID]; ok {
		return body
	}
	return `{}`
}

func TestKeyCanBeHeldToOneTenant(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	seller, stranger := api.SignUp(t), api.SignUp(t)
	own, foreign, sellerID := seller.KeyOn(tenAnHour), stranger.KeyOn(tenAnHour), seller.Get("/v1/me").Text("tenant.id")
	for _, path := range []string{"/v1/check", "/v1/check/batch", "/v1/settle", "/v1/renew", "/v1/load", "/v1/rejections", "/v1/leases"} {
		foreign.Do("POST", path, `{}`, "X-Headgate-Tenant", sellerID).Fails(401, "X-Headgate-Tenant")
	}
	foreign.Do("GET", "/v1/quota", "", "X-Headgate-Tenant", sellerID).Fails(401, "X-Headgate-Tenant")
	own.Do("POST", "/v1/check", `{}`, "X-Headgate-Tenant", "").Fails(401, "X-Headgate-Tenant")
	own.Do("POST", "/v1/check", `{}`, "X-Headgate-Tenant", sellerID).Is(200).Has(`{"remaining": 9}`)
	foreign.Check(`{}`).Is(200).Has(`{"remaining": 9}`)
}
