package httpapi_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const freeTierPlan = `{"rules": [{"name": "free", "match": {"attrs": {"tier": ["free"]}}, "limit": 1, "period": "1d"}]}`

func keyWith(fields string) string {
	return `{"name": "k", "plan": "p", "owner": "acme", ` + fields + `}`
}

func importOf(secret string) string {
	return keyWith(fmt.Sprintf(`"secret_sha256": "%X"`, sha256.Sum256([]byte(secret))))
}

func metaOfSize(size int) string { return `"meta": { "a" : "` + strings.Repeat("<", size-8) + `" }` }

func TestAKeysAttrsAndAddressesOutrankTheCaller(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.PutPlan("p", freeTierPlan)
		key := team.NewKey(keyWith(`"attrs": {"tier": "free", "n": 1, "none": null}, "allowed_ips": ["::ffff:10.1.2.3/104", "[2001:DB8::1]:80"]`))
		path := "/v1/keys/" + key.ID
		team.Get(path).Has(`{"enabled": true, "attrs": {"n": "1", "tier": "free"}, "allowed_ips": ["10.0.0.0/8", "2001:db8::1"]}`)
		key.Check(`{}`).Is(403).Has(`{"reason": "denied"}`)
		key.Check(`{"ip": "11.0.0.1"}`).Is(403)
		key.Check(`{"ip": "::ffff:10.9.9.9", "attrs": {"tier": "gold"}}`).Is(200)
		key.Check(`{"ip": "2001:db8::1", "attrs": {"tier": "gold"}}`).Is(429)

		team.Patch(path, `{"name": "renamed"}`).Has(`{"attrs.tier": "free", "allowed_ips.#": 2}`)
		for _, edit := range []string{`{"attrs": null}`, `{"allowed_ips": []}`, `{"meta": {}}`, `{"meta": null}`, `{"enabled": false}`, `{"enabled": null}`} {
			before := team.Get(path).Header.Get("ETag")
			after := team.Patch(path, edit).Is(200).Header.Get("ETag")
			assert.NotEqual(t, before, after, edit)
			assert.Equal(t, after, team.Get(path).Header.Get("ETag"), edit)
		}
		key.Check(`{}`).Is(200).Has(`{"meta": null}`)
	})
}

func TestKeyFieldsHaveLimits(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	path := "/v1/keys/" + team.KeyOn(freeTierPlan).ID
	var attrs string
	for i := range 32 {
		attrs += fmt.Sprintf(`, "a%d": 1`, i)
	}
	for fields, limit := range map[string]string{
		`"attrs": {"b": 1` + attrs + `}`:                               "at most 32",
		`"attrs": {"a": "` + strings.Repeat("x", 1025) + `"}`:          "1,024 bytes",
		`"allowed_ips": ["::1"` + strings.Repeat(`, "::1"`, 100) + `]`: "at most 100",
		`"allowed_ips": ["10.0.0.0/33"]`:                               "not an address",
		`"allowed_ips": [null]`:                                        "not an address",
		`"secret_sha256": ""`:                                          "64 hex digits",
		`"secret_sha256": "abcd"`:                                      "64 hex digits",
		metaOfSize(4097):                                               "4 KiB",
	} {
		team.Post("/v1/keys", keyWith(fields)).Fails(400, limit)
	}
	team.Patch(path, importOf("s")).Fails(400, "only for a new key")
	team.Patch(path, `{`+metaOfSize(4096)+`}`).Is(200)
	team.Put("/v1/owners/a", `{`+metaOfSize(4097)+`}`).Fails(400, "4 KiB")
	team.Patch("/v1/owners/a", `{`+metaOfSize(4096)+`}`).Is(201)
	team.Get("/v1/keys").Has(`{"items.#": 1}`)
}

func TestMetaIsTheKeysOverTheOwners(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.PutPlan("p", freeTierPlan)
		team.Put("/v1/owners/acme", `{"meta": null}`).Is(201)
		own, plain := team.NewKey(keyWith(`"meta": {"env": "test"}`)), team.NewKey(keyWith(`"meta": null`))
		assert.NotContains(t, plain.Check(`{}`).Body, "meta")

		team.Patch("/v1/owners/acme", `{"meta": {"id": 12345678901234567891, "env": "live"}}`).Is(200)
		team.Patch("/v1/owners/acme", `{"meta": {"seats": 9007199254740993}}`).Is(200)
		assert.Equal(t, `{"env":"test","id":12345678901234567891,"seats":9007199254740993}`, own.Check(`{}`).At("meta").Raw)
		plain.Check(`{}`).Has(`{"meta.env": "live"}`)
		assert.NotContains(t, forward(own, forwardPath).Is(200).Body, "meta")

		listed := team.Patch("/v1/owners/acme", `{"meta": {"id": null, "list": [{"a": null}]}}`)
		assert.Equal(t, `{"env":"live","list":[{"a":null}],"seats":9007199254740993}`, listed.At("meta").Raw)
		team.Patch("/v1/owners/acme", `{"meta": null}`).Is(200)
		assert.Equal(t, `{"env":"test"}`, own.Check(`{}`).At("meta").Raw)
	})
}

func TestDisablingAndSuspendingCanBeUndone(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	team.PutPlan("p", freeTierPlan)
	key := team.NewKey(keyWith(`"enabled": false, "meta": {"a": 1}`))
	key.Check(`{}`).Is(403).Has(`{"reason": "disabled", "meta.a": 1}`)
	team.Patch("/v1/keys/"+key.ID, `{"enabled": true}`).Is(200)
	key.Check(`{}`).Is(200)

	team.Patch("/v1/owners/acme", `{"suspended": true}`).Is(201)
	for _, path := range []string{forwardPath, nginxPath} {
		assert.NotContains(t, forward(key, path).Is(403).Has(`{"reason": "disabled"}`).Body, "meta")
	}
	team.Patch("/v1/owners/acme", `{"suspended": false}`).Is(200)
	key.Check(`{}`).Is(200)

	apitest.Eventually(t, "the log has them", func() bool { return team.Get("/v1/decisions?reason=disabled").At("items.#").Int() == 3 })
	assert.NotContains(t, team.Get("/v1/usage/subjects").Is(200).Body, "acme")
}

func TestImportedSecretsBelongToOneTenant(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		const old = "sk_live/old+secret="
		a, b := api.SignUp(t), api.SignUp(t)
		native := a.KeyOn(freeTierPlan)
		b.PutPlan("p", freeTierPlan)
		check := func(team *apitest.Team, secret string) *apitest.Response {
			return api.As(t, secret).Do(http.MethodPost, "/v1/check", `{}`, "X-Headgate-Tenant", team.Get("/v1/me").Text("tenant.id"))
		}
		id := a.Post("/v1/keys", importOf(old)).Is(201).Has(`{"secret": "", "hint": ""}`).Text("id")
		check(a, old).Is(200)
		check(b, old).Fails(401, "unknown")
		api.As(t, old).Check(`{}`).Fails(401, "X-Headgate-Tenant")
		forward(&apitest.Key{Caller: api.As(t, old)}, forwardPath, "X-Headgate-Tenant", a.Get("/v1/me").Text("tenant.id")).Is(200)
		a.Post("/v1/keys/find", `{"secret": "`+old+`"}`).Has(`{"key.id": "` + id + `"}`)
		b.Post("/v1/keys/find", `{"secret": "`+old+`"}`).Is(200).Has(`{"key": null}`)

		for _, secret := range []string{old, native.Token} {
			a.Post("/v1/keys", importOf(secret)).Fails(409, "already")
			b.Post("/v1/keys", strings.Replace(importOf(secret), "acme", "of-b", 1)).Is(201)
			check(b, secret).Has(`{"owner": "of-b"}`)
		}
		check(a, old).Has(`{"owner": "acme"}`)
		check(a, native.Token).Has(`{"owner": "` + native.ID + `"}`)
		native.Check(`{}`).Has(`{"owner": "` + native.ID + `"}`)

		long := strings.Repeat("x", 1025)
		a.Post("/v1/keys", importOf(long)).Is(201)
		check(a, long).Fails(401, "1,024 bytes")

		api.As(t, a.Post("/v1/keys/"+id+"/rotate", `{"grace": "1h"}`).Text("secret")).Check(`{}`).Is(200)
		check(a, old).Is(200)
		a.Post("/v1/keys/"+id+"/rotate", `{}`).Is(200)
		check(a, old).Fails(401)
		check(b, old).Is(200)
	})
}

func TestKeysCountTowardTheBytesOfTerms(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.PutPlan("p", freeTierPlan)
		first, second := team.NewKey(keyWith(metaOfSize(500))), team.NewKey(keyWith(metaOfSize(500)))
		team.Post("/v1/keys", keyWith(`"attrs": {"a": 1}`)).Fails(503, "TERMS_BYTES")
		team.Patch("/v1/keys/"+first.ID, `{"enabled": false}`).Is(200)
		team.Patch("/v1/owners/acme", `{"suspended": true}`).Is(201)

		team.Delete("/v1/keys/" + first.ID).Is(204)
		// The owner's meta counts once more for each key that it is merged into.
		team.Put("/v1/owners/acme", `{`+metaOfSize(300)+`}`).Fails(503, "TERMS_BYTES")
		team.Put("/v1/owners/acme", `{`+metaOfSize(200)+`}`).Is(200)
		team.Post("/v1/keys", keyWith(metaOfSize(10))).Fails(503, "TERMS_BYTES")
		team.Patch("/v1/keys/"+second.ID, `{"meta": null}`).Is(200)
		team.NewKey(keyWith(metaOfSize(590)))
	}, apitest.Setting(func(s *node.Settings) { s.TenantTermsBytes = 1000 }))
}
