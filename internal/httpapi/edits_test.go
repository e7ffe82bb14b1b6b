package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const monthlyPlan = `{"rules": [
	{"name": "rate", "limit": 20, "period": "1s", "burst": 100},
	{"name": "monthly", "algorithm": "calendar", "limit": 100, "period": "month"}]}`

func TestEverythingEditableHonoursItsETag(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(monthlyPlan)
		team.Put("/v1/owners/acme", `{"anchor_day": 2}`).Is(201)
		channel := team.Post("/v1/channels", `{"name": "c", "type": "slack", "url": "https://hooks.example.com/a"}`).Is(201).Text("id")
		alert := team.Post("/v1/alerts", `{"name": "a"}`).Is(201).Text("id")
		for path, edit := range map[string]string{
			"/v1/keys/" + key.ID: `{"expires_at": "2090-01-02T03:04:05.678+02:00"}`, "/v1/owners/acme": `{"anchor_day": 3}`,
			"/v1/channels/" + channel: `{"url": "https://hooks.example.com/b"}`, "/v1/alerts/" + alert: `{"threshold": 0.5}`,
		} {
			stale := team.Get(path).Is(200).Header.Get("ETag")
			fresh := team.Do("PATCH", path, edit, "If-Match", stale).Is(200).Header.Get("ETag")
			assert.Equal(t, fresh, team.Get(path).Header.Get("ETag"), path)
			team.Do("PATCH", path, edit, "If-Match", stale).Fails(412, "read it again")
			team.Do("DELETE", path, "", "If-Match", stale).Fails(412)
			team.Do("DELETE", path, "", "If-Match", "W/"+fresh).Is(204)
		}
		team.Do("PUT", "/v1/owners/acme", `{}`, "If-Match", "*").Fails(412, "does not exist")
		team.Do("POST", "/v1/keys/"+team.KeyOn(monthlyPlan).ID+"/rotate", "", "If-Match", `"other"`).Fails(412)
	})
}

func TestAMergePatchChangesOnlyWhatItNames(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		const acme = "/v1/owners/acme"
		team := api.SignUp(t)
		team.PutPlan("p", monthlyPlan)
		team.PutPlan("other", monthlyPlan)
		team.Patch(acme, `{"plan": "p", "limits": {"monthly": {"limit": 5}}}`).Is(201)
		key := team.NewKey(`{"name": "k", "plan": "other", "owner": "acme"}`)

		team.Patch(acme, `{"anchor_day": 3, "limits": {"rate": {"limit": 1, "burst": 2}}}`).Is(200).
			Has(`{"plan": "p", "anchor_day": 3, "limits.monthly.limit": 5, "limits.rate.burst": 2}`)
		team.Get("/v1/keys/" + key.ID).Has(`{"plan": "other"}`)
		team.Patch(acme, `{"limits": {"monthly": null, "rate": {"limit": 7}}, "anchor_day": null}`).
			Has(`{"anchor_day": null, "limits": {"rate": {"limit": 7, "burst": 2}}}`)
		team.Patch(acme, `{"limts": null}`).Fails(400, "limts")
		team.Patch(acme, `{"limits": {"new": {"burst": 1}}}`).Fails(400).Has(`{"pointer": "/limits/new/limit"}`)
		team.Patch(acme, `{"plan": "p"}`).Is(200)
		team.Get("/v1/keys/" + key.ID).Has(`{"plan": "p"}`)
		team.Put(acme, `{}`).Has(`{"plan": null, "limits": null}`)
	})
}

func TestManagementIsHeldToTheNamedTenant(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	team, other := api.SignUp(t), api.SignUp(t).Get("/v1/me").Text("tenant.id")
	team.Do("PUT", "/v1/plans/p", monthlyPlan, "X-Headgate-Tenant", other).Fails(401, "X-Headgate-Tenant")
	team.Do("POST", "/v1/tenant/delete", `{"password": "`+apitest.Password+`"}`, "X-Headgate-Tenant", other).Fails(401)
	team.Do("PUT", "/v1/plans/p", monthlyPlan, "X-Headgate-Tenant", team.Get("/v1/me").Text("tenant.id")).Is(201)
}

func TestADryRunChangesNothing(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(monthlyPlan)
		team.Put("/v1/plans/p?dry_run=true", `{"rules": []}`).Is(200)
		team.Post("/v1/keys?dry_run=true", `{"name": "k", "plan": "p"}`).Is(200).Has(`{"secret": ""}`)
		team.Patch("/v1/keys/"+key.ID+"?dry_run=true", `{"name": "new"}`).Has(`{"name": "new"}`)
		team.Patch("/v1/owners/a?dry_run", `{}`).Is(200)
		team.Delete("/v1/keys/"+key.ID+"?dry_run=true").Fails(400, "dry_run")

		team.Get("/v1/plans/p").Has(`{"version": 1}`)
		team.Get("/v1/keys").Has(`{"items.#.name": ["k"]}`)
		team.Get("/v1/owners").Has(`{"items": []}`)
		team.Get("/v1/audit").Has(`{"items.#": 2}`)
	})
}

func TestAKeyIsFoundByItsSecret(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	team := api.SignUp(t)
	key := team.KeyOn(monthlyPlan)
	team.Post("/v1/keys/"+key.ID+"/rotate", `{"grace": "1h"}`).Is(200)
	sought := `{"secret": " ` + key.Token + `"}`
	team.Post("/v1/keys/find", sought).Has(`{"key.id": "` + key.ID + `"}`)
	team.Get("/v1/keys?search=" + key.Token).Has(`{"items.#": 1}`)
	api.SignUp(t).Post("/v1/keys/find", sought).Is(200).Has(`{"key": null}`)
}
