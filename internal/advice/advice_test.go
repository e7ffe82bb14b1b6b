package advice_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	rate    = `{"name": "rate", "limit": 20, "period": "1s", "burst": 100}`
	monthly = `{"name": "monthly", "algorithm": "calendar", "limit": 100, "period": "month"}`
	both    = `{"rules": [` + rate + `, ` + monthly + `]}`
)

func warns(t *testing.T, answer *apitest.Response, pointerAndText ...string) {
	t.Helper()
	require.Less(t, answer.Status, 300, answer)
	warnings := answer.At("warnings").Array()
	require.Len(t, warnings, len(pointerAndText)/2, answer)
	assert.Equal(t, len(warnings) > 0, answer.At("warnings").Exists())
	for i, warning := range warnings {
		assert.Equal(t, pointerAndText[2*i], warning.Get("pointer").String())
		assert.Contains(t, warning.Get("detail").String(), pointerAndText[2*i+1])
	}
}

func TestValuesThatMatchNothingDrawWarnings(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	const plan = `{"deny": [{"user": ["ann", "bot-*"]}, {"method": ["*"], "attrs": {"a/b": ["*", "null"]}}],
		"rules": [{"name": "r", "match": {"endpoint": ["/a/*", "POST /orders"]}, "limit": 20, "period": "1s", "burst": 100,
		"overrides": [{"match": {"user": [1]}, "limit": 50}, {"match": {"user": [2]}, "limit": 5}, {"match": {"user": [3]}, "limit": 200}]}]}`
	saved := team.Put("/v1/plans/p", plan)
	warns(t, saved, "/deny/0/user/1", "prefix", "/deny/1/method/0", "exactly", "/deny/1/attrs/a~1b/0", "prefix", "/deny/1/attrs/a~1b/1", "absent",
		"/rules/0/match/endpoint/1", "put POST in method and /orders in endpoint", "/rules/0/overrides/0/burst", "from 100 to 50")
	team.Put("/v1/plans/p", saved.Body).Has(`{"version": 1}`)
	warns(t, team.Get("/v1/plans/p"))
	warns(t, team.Do("PUT", "/v1/plans/p", plan, "If-Match", `"1"`, "Content-Type", "application/json")) // as the first release's CLI asks
}

func TestLosingUsageOrDealsDrawsWarnings(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.PutPlan("p", both)
		try := func(old, replacement string) *apitest.Response {
			return team.Put("/v1/plans/p?dry_run=true", strings.Replace(both, old, replacement, 1))
		}
		warns(t, try(`"monthly"`, `"quota"`))

		team.NewKey(`{"name": "k", "plan": "p", "owner": "acme"}`).Check(`{}`).Is(200)
		warns(t, try(`"limit": 100`, `"limit": 5`))
		warns(t, try(`"monthly"`, `"quota"`), "/rules/1/name", "has usage")
		warns(t, team.Put("/v1/owners/acme", `{"limits": {"monthly": {"limit": 500}}}`))
		warns(t, try(`"month"}`, `"week"}`), "/rules/1", "from zero", "/rules/1", "owners: 1")
		warns(t, try(", "+monthly, ""), "/rules", "stop applying")
	})
}

func TestDealsWithoutEffectDrawWarnings(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	team.PutPlan("p", both)
	const deals = `"limits": {"montly": {"limit": 5}, "rate": {"limit": 30}}`
	warns(t, team.Put("/v1/owners/no-plan-yet", `{`+deals+`}`))
	warns(t, team.Put("/v1/owners/a", `{"plan": "p", `+deals+`}`), "/limits/montly", "no rule", "/limits/rate/burst", "from 100 to 30")
	team.NewKey(`{"name": "k", "plan": "p", "owner": "b"}`)
	warns(t, team.Patch("/v1/owners/b", `{"limits": {"x": {"limit": 1}}}`), "/limits/x", "plan p has no rule")
}

func TestMovingAKeyDrawsWarnings(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(both)
	team.PutPlan("lean", `{"rules": [`+rate+`]}`)
	team.Put("/v1/owners/acme", `{"plan": "p"}`).Is(201)
	warns(t, team.Post("/v1/keys", `{"name": "k", "owner": "acme"}`).Has(`{"plan": "p"}`))
	warns(t, team.Post("/v1/keys", `{"name": "k", "owner": "acme", "plan": "lean"}`), "/plan", `is on plan "p"`)

	path := "/v1/keys/" + key.ID
	team.Post("/v1/alerts", `{"name": "nearly out", "type": "quota", "key": "`+key.ID+`"}`).Is(201)
	team.Post("/v1/alerts", `{"name": "still fine", "rule": "rate", "key": "`+key.ID+`"}`).Is(201)
	warns(t, team.Patch(path+"?dry_run=true", `{"plan": "lean"}`), "/plan", "nearly out")
	warns(t, team.Patch(path, `{"owner": "acme"}`), "/owner", "this month")
	warns(t, team.Patch("/v1/owners/acme", `{"plan": "lean"}`), "/plan", "nearly out")
	warns(t, team.Patch(path, `{"name": "renamed"}`))
}

func TestAMemberWhoMadeTokensDrawsAWarning(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	path := "/v1/members/" + team.Get("/v1/me").Text("member_id") + "?dry_run=true"
	team.Delete(path).Fails(409, "last owner")
	link := team.Post("/v1/invitations", `{"role": "owner"}`).Text("secret")
	team.Post("/v1/join", `{"secret": "`+link+`", "email": "b@example.com", "password": "`+apitest.Password+`"}`).Is(201)
	warns(t, team.Delete(path))
	team.Post("/v1/tokens", `{"name": "ci", "access": "write"}`).Is(201)
	warns(t, team.Delete(path), "", `"ci"`)
}

func TestSpanThatHasEndedDrawsAWarning(t *testing.T) {
	t.Parallel()
	const ended, open = `{"time": {"until": "2020-01-01T00:00:00Z"}}`, `{"time": {"from": "2020-01-01T00:00:00Z", "until": "2999-01-01T00:00:00Z"}}`
	saved := apitest.Start(t).SignUp(t).Put("/v1/plans/p", `{"deny": [`+open+`, `+ended+`],
		"rules": [{"name": "r", "limit": 5, "period": "1s", "overrides": [{"match": `+ended+`, "limit": 1}]}]}`)
	warns(t, saved, "/rules/0/overrides/0/match/time/until", "ended at 2020-01-01T00:00:00Z")
}
