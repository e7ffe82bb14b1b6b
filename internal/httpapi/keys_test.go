package httpapi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestRotation(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		first := team.KeyOn(`{"rules": [{"name": "r", "algorithm": "calendar", "limit": 10, "period": "year"}]}`)
		rotate := func(body string) *apitest.Caller {
			return api.As(t, team.Post("/v1/keys/"+first.ID+"/rotate", body).Is(200).Text("secret"))
		}
		second := rotate(`{"grace": "1h"}`)
		first.Check(`{}`).Has(`{"remaining": 9}`)
		second.Check(`{}`).Has(`{"remaining": 8}`)

		third := rotate(`{"grace": "2h"}`)
		clock.Advance(time.Hour)
		first.Check(`{}`).Fails(401, "rotated")
		second.Check(`{}`).Is(200)

		fourth := rotate(``)
		second.Check(`{}`).Fails(401)
		third.Check(`{}`).Fails(401)
		fourth.Check(`{}`).Has(`{"remaining": 6}`)

		team.Delete("/v1/keys/" + first.ID).Is(204)
		fourth.Check(`{}`).Fails(401, "revoked")
		team.Post("/v1/keys/"+first.ID+"/rotate", `{}`).Fails(409, "revoked")
		team.Get("/v1/keys").Has(`{"items.#": 0}`)
		team.Get("/v1/keys?revoked=true").Has(`{"items.#": 1}`)
	})
}

func TestSecretsAreShownOnceAndStoredHashed(t *testing.T) {
	t.Parallel()
	realHashes := func(_ testing.TB, config *node.Config) { config.HashMemoryKiB = 0 }
	api := apitest.Start(t, realHashes)
	team := api.SignUp(t)
	key := team.KeyOn(tenAnHour)
	token := team.Post("/v1/tokens", `{"name": "ci", "access": "read"}`).Text("secret")
	assert.Regexp(t, `^hgk_[0-9a-f]{48}$`, key.Token)

	seen := team.Get("/v1/keys").Body + team.Get("/v1/keys/"+key.ID).Body
	read := func(pattern string) (all string) {
		files, err := filepath.Glob(filepath.Join(api.Config.DataDir, pattern))
		require.NoError(t, err)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			all += string(text)
		}
		require.Contains(t, all, "$argon2id$v=19$m=19456,t=2,p=1$")
		return all
	}
	// The database's journal is there only while the node runs, and a draft of the counters may then come and go.
	seen += read("headgate.db*")
	require.NoError(t, api.Node.Close())
	seen += read("*") + api.Log.String()
	for _, secret := range []string{key.Token, token, team.Token, apitest.Password} {
		assert.NotContains(t, seen, secret)
	}
}

func TestKeysOfOneOwnerShareCounters(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		const ofAcme = `{"name": "k", "plan": "p", "owner": "acme"}`
		team, other := api.SignUp(t), api.SignUp(t)
		alone := team.KeyOn(tenAnHour)
		other.PutPlan("p", tenAnHour)
		team.NewKey(ofAcme).Check(`{}`).Has(`{"owner": "acme", "remaining": 9}`)
		team.NewKey(ofAcme).Check(`{}`).Has(`{"remaining": 8}`)
		other.NewKey(ofAcme).Check(`{}`).Has(`{"remaining": 9}`)
		alone.Check(`{}`).Has(`{"owner": "` + alone.ID + `", "remaining": 9}`)

		team.Patch("/v1/keys/"+alone.ID, `{"owner": "acme"}`).Has(`{"name": "k", "plan": "p"}`)
		alone.Check(`{}`).Has(`{"remaining": 7}`)
		team.Patch("/v1/keys/"+alone.ID, `{"owner": null}`).Has(`{"owner": "` + alone.ID + `"}`)
	})
}

func TestFindingKeys(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.PutPlan("p", noLimitPlan)
		for i, name := range []string{"Shop", "100% sure", "it's <b>"} {
			team.NewKey(fmt.Sprintf(`{"name": %q, "plan": "p", "owner": %d}`, name, i))
		}
		page := team.Get("/v1/keys?limit=2").Has(`{"items.#.name": ["it's <b>", "100% sure"]}`)
		team.Get("/v1/keys?cursor=" + page.Text("next_cursor")).Has(`{"items.#.name": ["Shop"]}`)
		team.Get("/v1/keys?search=sHOP").Has(`{"items.#.name": ["Shop"]}`)
		team.Get("/v1/keys?search=%25").Has(`{"items.#.name": ["100% sure"]}`)
		team.Get("/v1/keys?search=%27").Has(`{"items.#": 1}`)
		team.Get("/v1/keys?owner=1&plan=p").Has(`{"items.#.name": ["100% sure"]}`)
	})
}

func TestOwners(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		const monthly = `{"rules": [{"name": "monthly", "algorithm": "calendar", "limit": %d, "period": "month",
			"overrides": [{"match": {"user": ["vip"]}, "limit": 7777}]}]}`
		const path = "/v1/owners/acme%2Feu"
		team := api.SignUp(t)
		team.PutPlan("free", fmt.Sprintf(monthly, 10))
		team.PutPlan("pro", fmt.Sprintf(monthly, 1000))
		key := team.NewKey(`{"name": "k", "plan": "free", "owner": "acme/eu"}`)

		team.Get(path).Fails(404)
		team.Put(path, `{"anchor_day": 15, "limits": {"monthly": {"limit": 50, "expires_at": "2026-12-02T00:00:00Z"}}}`).Is(201)
		key.Get("/v1/quota").Has(`{"rules.0.used": 0, "rules.0.limit": 50, "rules.0.resets_at": "2026-12-15T00:00:00Z"}`)
		key.Check(`{"cost": 20}`).Has(`{"remaining": 30}`)
		key.Check(`{"user": "vip"}`).Has(`{"limit": 7777}`)
		clock.Advance(24 * time.Hour)
		key.Check(`{}`).Is(429).Has(`{"limit": 10}`)
		team.Put(path, team.Get(path).Body).Is(200)

		team.Put(path, `{"plan": "gone"}`).Fails(400, "gone")
		team.Put(path, `{"plan": "pro"}`).Is(200)
		key.Get("/v1/quota").Has(`{"plan": "pro", "rules.0.used": 21, "rules.0.remaining": 979, "rules.0.resets_at": "2026-12-15T00:00:00Z"}`)
		team.NewKey(`{"name": "next", "owner": "acme/eu"}`).Check(`{}`).Has(`{"plan": "pro", "remaining": 978}`)
		team.Get("/v1/owners?search=ACME").Has(`{"items.#.owner": ["acme/eu"]}`)

		team.Put(path, `{"limits": {"monthly": {"limit": 0}}}`).Is(200)
		key.Check(`{}`).Is(429)
		team.Delete(path).Is(204)
		key.Check(`{}`).Is(200).Has(`{"plan": "pro"}`)
	})
}
