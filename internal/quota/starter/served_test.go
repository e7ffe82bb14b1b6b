package starter_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/quota/starter"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// withStarters saves every starter plan as the API serves it.
func withStarters(t *testing.T) (*apitest.Team, *apitest.Clock) {
	t.Helper()
	clock := apitest.NewClock()
	team := apitest.Start(t, apitest.Embedded, clock.Drive).SignUp(t)
	served := team.Get("/v1/starter-plans").Is(http.StatusOK).At("items").Array()
	require.Len(t, served, len(starter.All()))
	for _, item := range served {
		team.PutPlan(item.Get("name").String(), item.Get("plan").Raw)
	}
	return team, clock
}

func keyOn(t *testing.T, name string) (*apitest.Key, *apitest.Clock) {
	t.Helper()
	team, clock := withStarters(t)
	return team.NewKey(`{"name": "k", "plan": "` + name + `"}`), clock
}

func TestStandardHasFourLimits(t *testing.T) {
	key, _ := keyOn(t, "standard")
	assert.Equal(t, 10, key.Passes(11, `{"user": "a"}`))
	assert.Equal(t, 10, key.Passes(11, `{"ip": "203.0.113.7", "cost": 10}`))
	assert.Equal(t, 5, key.Passes(6, `{"method": "POST", "endpoint": "/orders", "cost": 10}`))
	key.Check(`{"cost": 841}`).Has(`{"allowed": false, "rule": "overall", "limit": 1000, "remaining": 840}`)
}

func TestSaaSStopsAtTheMonthlyQuota(t *testing.T) {
	key, clock := keyOn(t, "saas")
	ticket := key.Check(`{"reserve": true}`).Text("ticket")
	key.Post("/v1/settle", `{"ticket": "`+ticket+`", "cost": 100000}`).Is(http.StatusOK)
	clock.Advance(2 * time.Hour)
	key.Check(`{}`).Has(`{"allowed": false, "rule": "monthly"}`)
}

func TestLoginCountsOnlyFailures(t *testing.T) {
	key, clock := keyOn(t, "login")
	const attempt = `{"user": "ann", "ip": "203.0.113.7", "reserve": true}`
	succeed := func() {
		ticket := key.Check(attempt).Is(http.StatusOK).Text("ticket")
		key.Post("/v1/settle", `{"ticket": "`+ticket+`", "cost": 0}`).Is(http.StatusOK)
	}
	assert.Equal(t, 2, key.Passes(2, attempt))
	for range 60 {
		succeed()
		clock.Advance(time.Second)
	}
	// An attempt that is still open counts like one that failed, so parallel guesses gain nothing.
	assert.Equal(t, 3, key.Passes(10, attempt), "successes neither count nor clear earlier failures")
	key.Check(attempt).Has(`{"rule": "per-account-and-ip", "retry_after_ms": 840000}`)
	clock.Advance(14 * time.Minute)
	succeed()
}

func TestLoginCountsEverySpellingOfAnAccountAsOne(t *testing.T) {
	key, _ := keyOn(t, "login")
	passed := 0
	for _, user := range []string{"ann@example.com", "Ann@example.com", "ANN@EXAMPLE.COM", " ann@example.com", "ann@Example.com  "} {
		passed += key.Passes(5, `{"user": "`+user+`", "ip": "203.0.113.7"}`)
	}
	assert.Equal(t, 5, passed)
}

func TestLoginLimitsSpreadGuesses(t *testing.T) {
	key, _ := keyOn(t, "login")
	var oneAccount, oneAddress int
	for i := range 60 {
		oneAccount += key.Passes(1, fmt.Sprintf(`{"user": "ann", "ip": "198.51.100.%d"}`, i))
		oneAddress += key.Passes(1, fmt.Sprintf(`{"user": %d, "ip": "203.0.113.7"}`, i))
	}
	assert.Equal(t, 20, oneAccount)
	assert.Equal(t, 50, oneAddress)
}

func TestLLMChargesTheSettledTokens(t *testing.T) {
	key, _ := keyOn(t, "llm")
	const call = `{"units": {"tokens": 60000}, "reserve": true}`
	ticket := key.Check(call).Is(http.StatusOK).Text("ticket")
	key.Check(call).Has(`{"allowed": false, "rule": "tokens"}`)
	key.Post("/v1/settle", `{"ticket": "`+ticket+`", "units": {"tokens": 1000}}`).Is(http.StatusOK)
	key.Check(call).Has(`{"allowed": true, "rules.#.remaining": [58, 39000, 4, 9939000]}`)
}

func TestPrepaidLLMSpendsOnlyCreditAtEachModelsPrice(t *testing.T) {
	team, _ := withStarters(t)
	key := team.NewKey(`{"name": "k", "plan": "prepaid-llm", "owner": "acme"}`)
	call := func(model string) *apitest.Response {
		return key.Check(`{"attrs": {"model": "` + model + `"}, "units": {"input": 1000, "output": 100}, "reserve": true}`)
	}
	call("small").Has(`{"allowed": false, "rule": "spend", "reason": "cost_exceeds_limit"}`)
	key.Check(`{}`).Has(`{"allowed": false, "rule": "spend"}`)

	team.Post("/v1/owners/acme/grants", `{"rule": "spend", "amount": 30000}`).Is(http.StatusCreated)
	call("small").Has(`{"rules.#.remaining": [59, 998900, 19, 28600]}`)
	call("medium").Has(`{"rules.3.credits": 24100}`)
	ticket := call("unlisted").Has(`{"rules.3.credits": 1600}`).Text("ticket")
	call("medium").Has(`{"allowed": false, "rule": "spend"}`)
	key.Post("/v1/settle", `{"ticket": "`+ticket+`", "units": {"output": 0}}`).Is(http.StatusOK)
	call("medium").Has(`{"rules.3.credits": 4600}`)
}
