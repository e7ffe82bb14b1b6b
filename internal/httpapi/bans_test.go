package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func asUser(user any) string { return fmt.Sprintf(`{"user": "%v"}`, user) }

func TestBansGrowAndAreForgiven(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "login", "by": ["user"], "limit": 1, "period": "10s",
			"ban": {"after": 3, "within": "1m", "for": ["1m", "7d"]}}]}`)
		offend := func(retryMs int) {
			key.Check(asUser("eve")).Is(200)
			for range 2 { // with Redis, the second would be repeated by the node if it did not count
				key.Check(asUser("eve")).Is(429).Has(`{"reason": "rate_limited", "retry_after_ms": 10000}`)
			}
			key.Check(asUser("eve")).Has(fmt.Sprintf(`{"reason": "rate_limited", "retry_after_ms": %d}`, retryMs))
			key.Check(asUser("eve")).Is(429).Has(fmt.Sprintf(`{"reason": "banned", "rule": "login", "retry_after_ms": %d}`, retryMs))
		}
		const day, week = 24 * time.Hour, 7 * 24 * 3600 * 1000
		offend(60_000)
		key.Check(asUser("bob")).Is(200)
		clock.Advance(59 * time.Second)
		assert.Equal(t, "1", key.Check(asUser("eve")).Has(`{"reason": "banned", "retry_after_ms": 1000, "remaining": 1}`).Header.Get("Retry-After"))
		clock.Advance(time.Second)
		offend(week)
		clock.Advance(15*day - time.Second)
		offend(week)
		clock.Advance(15 * day)
		offend(60_000)
	})
}

func TestABanNeverResetsAQuotaAndCanBeLifted(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "daily", "by": ["user"], "algorithm": "calendar", "limit": 5, "period": "day", "ban": {"for": ["1m"]}}]}`)
		key.Check(`{"user": "eve", "cost": 4}`).Is(200)
		key.Check(`{"user": "eve", "cost": 2}`).Has(`{"retry_after_ms": 86400000}`)
		key.Check(asUser("eve")).Has(`{"reason": "banned", "retry_after_ms": 60000}`)
		apitest.Eventually(t, "the ban is listed", func() bool { return team.Get("/v1/bans").At("items.#").Int() == 1 })
		id := team.Get("/v1/bans?search=EVE").Has(`{"items.0.subject": "user=eve", "items.0.until": "2026-12-01T00:01:00Z", "items.0.count": 1}`).Text("items.0.id")
		key.Get("/v1/quota?user=eve").Has(`{"rules.0.banned_until": "2026-12-01T00:01:00Z"}`)
		api.SignUp(t).Delete("/v1/bans/" + id).Fails(404)

		team.Delete("/v1/bans/" + id).Is(204)
		key.Check(asUser("eve")).Is(200).Has(`{"remaining": 0}`)
		key.Check(asUser("eve")).Is(429)
		clock.Advance(time.Minute)
		key.Check(asUser("eve")).Has(`{"reason": "rate_limited"}`)
		team.Post("/v1/keys/"+key.ID+"/counters/reset", asUser("eve")).Is(200)
		team.Get("/v1/bans").Has(`{"items.#": 0}`)
		key.Check(asUser("eve")).Is(200)
		apitest.Eventually(t, "usage has it", func() bool { return team.Get("/v1/usage").At("rejected_by.banned").Int() == 1 })
		apitest.Eventually(t, "the log has it", func() bool { return team.Get("/v1/decisions?reason=banned").Is(200).At("items.#").Int() == 1 })
	})
}

func TestGatesInShadowRefuseNothing(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [
			{"name": "rate", "mode": "shadow", "limit": 1, "period": "1s", "ban": {"for": ["1h"]}},
			{"name": "circuit", "mode": "shadow", "algorithm": "breaker", "period": "1m", "min_calls": 1},
			{"name": "room", "mode": "shadow", "algorithm": "waiting_room", "limit": 1}]}`)
		report(key, key.Check(asUser(1)).Has(`{"rules.#.allowed": [true, true, true]}`), `"failed": true`)
		key.Check(asUser(2)).Is(200)
		clock.Advance(2 * time.Second)
		key.Check(asUser(2)).Is(200).Has(`{"rules.#.allowed": [false, false, false]}`)
	})
}

func TestGatesInTheSimulator(t *testing.T) {
	t.Parallel()
	apitest.Start(t).SignUp(t).Post("/v1/simulate", `{"plan": {"rules": [
		{"name": "circuit", "algorithm": "breaker", "period": "1m", "min_calls": 2, "error_ratio": 0.5},
		{"name": "room", "algorithm": "waiting_room", "limit": 1}]},
		"checks": [{"user": 1}, {"user": 2}, {"user": 1, "leave": true}, {"user": 2, "failed": true}, {"user": 2, "failed": true}, {"user": 2}]}`).
		Has(`{"decisions.#.allowed": [true, false, true, true, true, false], "decisions.#.reason": ["queued", "circuit_open"]}`)
}

func TestBadGates(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	const rate, breaker, room = `"limit": 1, "period": "1s", `, `"algorithm": "breaker", "period": "1s", `, `"algorithm": "waiting_room", `
	for fields, cause := range map[string]string{
		rate + `"ban": {}`: "for must list", rate + `"ban": {"for": ["1000000000s"]}`: "for", rate + `"ban": {"for": ["1m"], "after": 0}`: "after",
		rate + `"probes": 1`: "not used by", breaker + `"limit": 5`: "not used by", breaker + `"error_ratio": 50`: "such as 0.5",
		breaker + `"slow_ratio": 0.5`: "slow is required", breaker + `"probes": 0`: "probes", room + `"ttl": "1m"`: "limit is required",
		room + `"limit": 1, "max_queue": 250001`: "max_queue",
	} {
		team.Put("/v1/plans/p", `{"rules": [{"name": "r", `+fields+`}]}`).Fails(400, cause)
	}
}

func TestGatesOfAllOwnersInACluster(t *testing.T) {
	t.Parallel()
	cluster := testserver.StartCluster(t, testserver.Security{}, 3)
	team := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.RedisURL, s.RedisMode = cluster.URL(), "cluster" })).SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "own", "limit": 100, "period": "1h"},
		{"name": "room", "scope": "tenant", "algorithm": "waiting_room", "limit": 1, "match": {"present": ["user"]}},
		{"name": "circuit", "scope": "tenant", "algorithm": "breaker", "period": "1h", "min_calls": 1, "match": {"absent": ["user"]}},
		{"name": "trap", "scope": "tenant", "limit": 1, "period": "1h", "ban": {"for": ["2h"]}, "match": {"endpoint": ["trap"]}}]}`)
	other := team.NewKey(`{"name": "other", "plan": "p"}`)
	key.Check(asUser(1)).Is(200)
	other.Check(asUser(2)).Has(`{"position": 1}`)
	other.Check(asUser(3)).Has(`{"position": 2}`)
	key.Post("/v1/leave", asUser(1)).Has(`{"left": true}`)
	other.Check(asUser(2)).Is(200)

	key.Check(`{"endpoint": "trap"}`).Is(200)
	key.Check(`{"endpoint": "trap"}`).Is(429)
	other.Check(`{"endpoint": "trap"}`).Has(`{"reason": "banned"}`)
	report(key, key.Check(`{}`), `"failed": true`)
	other.Check(`{}`).Has(`{"reason": "circuit_open"}`)
}
