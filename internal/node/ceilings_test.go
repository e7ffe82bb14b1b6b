package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func meetsCeiling(answer *apitest.Response, setting string) {
	answer.Fails(503, "HEADGATE_TENANT_"+setting).Has(`{"type": "urn:headgate:problem:tenant-ceiling"}`)
}

func TestCeilingOnChecksSparesOtherTenants(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	api := apitest.Start(t, clock.Drive, apitest.Setting(func(s *node.Settings) { s.TenantChecksPerSecond = 5 }))
	greedy, modest := api.SignUp(t).KeyOn(`{"rules": []}`), api.SignUp(t).KeyOn(`{"rules": []}`)
	greedy.Post("/v1/check/batch", `{"checks": [{}, {}, {}]}`).Is(200)
	assert.Equal(t, 2, greedy.Passes(4, `{}`))
	meetsCeiling(greedy.Check(`{}`), "CHECKS_PER_SECOND")
	modest.Check(`{}`).Is(200)
	clock.Advance(time.Second)
	greedy.Check(`{}`).Is(200)
}

func TestCeilingOnCountersRefusesOnlyNewOnes(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 2, "period": "300d"}]}`)
		for range 5 {
			ticket := key.Check(`{"reserve": true}`).Is(200).Text("ticket")
			key.Post("/v1/settle", `{"ticket": "`+ticket+`"}`).Is(200)
		}
		for user := range 3 {
			key.Check(fmt.Sprintf(`{"user": %d}`, user)).Is(200)
		}
		meetsCeiling(key.Check(`{"user": "new"}`), "COUNTERS")
		meetsCeiling(key.Check(`{"user": 1, "reserve": true}`), "COUNTERS")
		key.Check(`{"user": 1}`).Is(200)
		key.Check(`{"user": 1}`).Is(429)
	}, apitest.Setting(func(s *node.Settings) { s.TenantCounters = 3 }))
}

func TestCeilingsOnPlansAndKeys(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		const another = `{"name": "k", "plan": "p"}`
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": []}`)
		meetsCeiling(team.Put("/v1/plans/second", twoAnHour), "PLANS")
		team.Put("/v1/plans/p", twoAnHour).Is(200)
		team.Patch("/v1/keys/"+key.ID, `{"name": "renamed"}`).Is(200)
		meetsCeiling(team.Post("/v1/keys", another), "KEYS")
		team.Delete("/v1/keys/" + key.ID).Is(204)
		team.NewKey(another)
		api.SignUp(t).KeyOn(twoAnHour)
	}, apitest.Setting(func(s *node.Settings) { s.TenantPlans, s.TenantKeys = 1, 1 }))
}

// planOfSize denies a user for each 100 bytes. The two-byte letters tell a count of bytes from one of characters.
func planOfSize(bytes int) string {
	users := make([]string, bytes/100)
	for i := range users {
		users[i] = fmt.Sprintf(`"%03d%s"`, i, strings.Repeat("é", 47))
	}
	return `{"deny": [{"user": ["banned", ` + strings.Join(users, ",") + `]}], "rules": []}`
}

func TestCeilingOnBytesOfPlans(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(planOfSize(6000))
		meetsCeiling(team.Put("/v1/plans/second", planOfSize(5000)), "PLAN_BYTES")
		team.PutPlan("second", planOfSize(3000))
		meetsCeiling(team.Put("/v1/plans/p", planOfSize(8000)), "PLAN_BYTES")
		team.PutPlan("p", planOfSize(6500))
		api.SignUp(t).KeyOn(planOfSize(6000))

		api.Config.TenantPlanBytes = 1000
		api.Restart(t)
		key.Check(`{"user": "banned"}`).Has(`{"reason": "denied"}`)
		team.PutPlan("p", planOfSize(5000))
		meetsCeiling(team.Post("/v1/plans/p/rollback", `{"version": 1}`), "PLAN_BYTES")
		team.Delete("/v1/plans/second").Is(204)
	}, apitest.Setting(func(s *node.Settings) { s.TenantPlanBytes = 10_000 }))
}

func TestCeilingOnBytesOfTerms(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		const deal = `{"limits": {"a-rule-with-a-rather-long-name": {"limit": 5}}}`
		keyOf := func(owner string) string { return `{"name": "k", "plan": "p", "owner": "` + owner + `"}` }
		team := api.SignUp(t)
		team.PutPlan("p", twoAnHour)
		for _, owner := range []string{"a", "b", "c"} {
			team.Put("/v1/owners/"+owner, deal).Is(201)
		}
		team.NewKey(keyOf("a"))
		team.NewKey(keyOf("b"))
		meetsCeiling(team.Post("/v1/keys", keyOf("c")), "TERMS_BYTES")
		meetsCeiling(team.Put("/v1/owners/d", deal), "TERMS_BYTES")
		team.NewKey(keyOf("a"))
		team.NewKey(keyOf("no terms"))

		team.Put("/v1/owners/a", `{"anchor_day": 3}`).Is(200)
		team.NewKey(keyOf("c"))
	}, apitest.Setting(func(s *node.Settings) { s.TenantTermsBytes = 100 }))
}

func TestCeilingOnCountersLeavesAnOutageToThePlan(t *testing.T) {
	t.Parallel()
	server := startBreakable(t)
	api := apitest.Start(t, server.use, apitest.Setting(func(s *node.Settings) { s.TenantCounters = 3 }))
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 2, "period": "300d"}]}`)
	for user := range 3 {
		key.Check(fmt.Sprintf(`{"user": %d}`, user)).Is(200)
	}
	meetsCeiling(key.Check(`{"user": "new"}`), "COUNTERS")
	server.proxy.Cut()
	key.Check(`{"user": 1}`).Is(200).Has(`{"degraded": true}`)
}
