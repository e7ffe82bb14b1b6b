package operator_test

import (
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestListingTenants(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		operator := api.As(t, token)
		light, heavy, idle := api.SignUp(t), api.SignUp(t), api.SignUp(t)
		light.KeyOn(anyPlan).Passes(1, `{}`)
		heavy.KeyOn(`{"rules": [{"name": "r", "limit": 2, "period": "1h"}]}`).Passes(3, `{}`)
		apitest.Eventually(t, "the checks are counted", func() bool { return operator.Get(tenants).At("items.#.checks").Raw == "[0,3,1]" })

		first := operator.Get(tenants + "?sort=checks&limit=2").Has(`{"items.#.owners": [["` + heavy.Email + `"], ["` + light.Email + `"]],
			"items.0.rejected": 1, "items.0.keys": 1, "items.0.use.plans": 1, "items.0.use.counters": 1, "items.0.ceilings.plans": 1000}`)
		operator.Get(tenants + "?sort=checks&limit=2&cursor=" + first.Text("next_cursor")).Has(`{"items.#.owners.0": ["` + idle.Email + `"], "next_cursor": null}`)
		for _, search := range []string{strings.ToUpper(light.Email[:20]), path.Base(pathOf(light))} {
			operator.Get(tenants + "?search=" + search).Has(`{"items.#.checks": [1]}`)
		}
		newest := operator.Get(tenants + "?search=test&limit=2").Has(`{"items.#": 2}`)
		operator.Get(tenants + "?search=test&cursor=" + newest.Text("next_cursor")).Has(`{"items.#.checks": [1]}`)
		operator.Get(tenants + "?search=%25").Has(`{"items": []}`)
		operator.Get(tenants+"?sort=size").Fails(400, "sort")
		operator.Get(tenants+"?sort=checks&cursor=-1").Fails(400, "cursor")
	}, withToken)
}

func TestMakingAndDeletingATenantWhileSignUpIsClosed(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		operator, anyone := api.As(t, token), api.As(t, "")
		operator.Post(tenants, `{"name": " "}`).Fails(400, "name")
		operator.Post(tenants, `{"name": "Acme", "email": "nobody"}`).Fails(400, "email")
		operator.Get(tenants).Has(`{"items": []}`)

		made := operator.Post(tenants, `{"name": "Acme", "email": "Lead@example.com"}`).Is(201).Has(`{"name": "Acme", "owners": [], "invitation.role": "owner"}`)
		anyone.Get("/v1/server").Has(`{"signup_open": false}`)
		joined := anyone.Post("/v1/join", `{"secret": "`+made.Text("invitation.secret")+`", "password": "`+apitest.Password+`"}`)
		team := &apitest.Team{Caller: api.As(t, joined.Is(201).Text("token"))}
		team.Get("/v1/me").Has(`{"tenant.name": "Acme", "name": "lead@example.com", "role": "owner"}`)
		team.Get("/v1/alerts").Has(`{"items.#": 1}`)
		team.Get("/v1/audit").Has(`{"items.#.action": ["member.joined", "tenant.created"], "items.1.actor": "operator"}`)
		key := team.KeyOn(anyPlan)

		operator.Delete(tenants + "/" + made.Text("id")).Is(204)
		operator.Delete(tenants + "/" + made.Text("id")).Fails(404)
		key.Check(`{}`).Fails(401)
		team.Get("/v1/me").Fails(401)
		assert.Contains(t, api.Log.String(), made.Text("id"))
		anyone.Get("/v1/server").Has(`{"signup_open": false}`)
	}, withToken, apitest.Setting(func(s *node.Settings) { s.Signup = "closed" }))
}

func TestDeletingSeveralTeamsOfOnePersonAtOnce(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared, withToken)
	operator, person := api.As(t, token), api.SignUp(t)
	paths := []string{pathOf(person)}
	for range 20 {
		signIn := person.Post("/v1/me/tenants", `{"name": "Spare"}`).Is(201).Text("token")
		paths = append(paths, pathOf(&apitest.Team{Caller: api.As(t, signIn)}))
	}
	var deletions sync.WaitGroup
	for _, doomed := range paths {
		deletions.Go(func() { operator.Delete(doomed).Is(204) })
	}
	deletions.Wait()
	operator.Get(tenants).Has(`{"items": []}`)
}
