package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func sixtyFourRules(fields string) string {
	rules := make([]string, 64)
	for i := range rules {
		rules[i] = fmt.Sprintf(`{"name": "r%d", "limit": 1000, "period": "1h", %s}`, i, fields)
	}
	return `{"rules": [` + strings.Join(rules, ",") + `]}`
}

func TestIdempotencyRecordsAreSmallAndCountByTheirSize(t *testing.T) {
	t.Parallel()
	server := startBreakable(t)
	api := apitest.Start(t, server.use, apitest.NewClock().Drive, apitest.Setting(func(s *node.Settings) { s.TenantCounters = 500 }))
	key := api.SignUp(t).KeyOn(sixtyFourRules(`"message": "` + strings.Repeat("m", 1024) + `"`))
	passed := 0
	for ; key.Check(fmt.Sprintf(`{"idempotency_key": %d}`, passed)).Status == 200; passed++ {
		require.Less(t, passed, 100)
	}
	assert.InDelta(t, 10, passed, 1, "each record counts as about 45 counters, and there are 64 real ones")
	key.Check(`{"idempotency_key": 0}`).Is(200).Has(`{"replayed": true, "remaining": 999}`)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	for _, name := range client.Keys(t.Context(), "*").Val() {
		assert.Less(t, client.StrLen(t.Context(), name).Val(), int64(10_000))
	}
}

func TestBatchAtTheCeilingOnCountersAsksTheStoreTwice(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared, apitest.Setting(func(s *node.Settings) { s.TenantCounters, s.MetricsListen = 1, "127.0.0.1:0" }))
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 5000, "period": "300d"}]}`)
	key.Check(`{"user": "old", "cost": 1000}`).Is(200)
	answer := key.Post("/v1/check/batch", `{"checks": [{"user": "new"}`+strings.Repeat(`, {"user": "old"}`, 999)+`]}`)
	answer.Has(`{"decisions.0.error.status": 503, "decisions.999.allowed": true}`)
	assert.Less(t, api.Metrics(t)["headgate_redis_batch_size_count"], 200.0, "the node's own heartbeat makes some calls too")
}

func TestSimulationIsRefusedPastItsMemory(t *testing.T) {
	t.Parallel()
	checks := make([]string, 4000)
	for i := range checks {
		checks[i] = fmt.Sprintf(`{"user": %d}`, i)
	}
	plan := sixtyFourRules(`"by": ["user"], "algorithm": "sliding_window", "cells": 60`)
	apitest.Start(t).SignUp(t).Post("/v1/simulate", `{"plan": `+plan+`, "checks": [`+strings.Join(checks, ",")+`]}`).Fails(413, "150 MiB")
}

func TestALogThatExistsKeepsWorkingAtTheCeilingOnCounters(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.NewClock().Drive, apitest.Setting(func(s *node.Settings) { s.TenantCounters = 1 }))
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "algorithm": "sliding_log", "limit": 5, "period": "1h", "by": ["user"]}]}`)
	key.Check(`{"user": "first"}`).Is(200)
	meetsCeiling(key.Check(`{"user": "second"}`), "COUNTERS")
	key.Check(`{"user": "first"}`).Is(200).Has(`{"remaining": 3}`)
}
