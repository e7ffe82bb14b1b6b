package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func hourly(limit int) string {
	return fmt.Sprintf(`{"rules": [{"name": "r", "limit": %d, "period": "1h"}]}`, limit)
}

func TestPlanVersions(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		put := func(body string, headers ...string) *apitest.Response {
			return team.Do("PUT", "/v1/plans/free", body, headers...)
		}
		put(hourly(1), "If-Match", "*").Fails(412)
		created := put(hourly(1), "If-None-Match", "*").Is(201).Has(`{"name": "free", "version": 1}`)
		put(hourly(2), "If-None-Match", "*").Fails(412)

		read := team.Get("/v1/plans/free").Is(200)
		assert.JSONEq(t, created.Body, read.Body)
		put(read.Body).Is(200).Has(`{"version": 1}`)
		put(hourly(2), "If-Match", read.Header.Get("ETag")).Is(200).Has(`{"version": 2}`)
		put(hourly(3), "If-Match", read.Header.Get("ETag")).Fails(412, "version 2", team.Email)
		put(hourly(3), "If-Match", `W/"2"`).Is(200)
		team.Do("DELETE", "/v1/plans/free", "", "If-Match", `"2"`).Fails(412)
		team.Put("/v1/plans/other", read.Body).Fails(400, "free", "other")

		winners := together(8, func(caller int) int {
			if put(hourly(10+caller), "If-Match", `"3"`).Status == 200 {
				return 1
			}
			return 0
		})
		assert.Equal(t, 1, winners)
	})
}

func TestPlanHistoryAndRollback(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		for limit := 1; limit <= 11; limit++ {
			team.PutPlan("p", hourly(limit))
		}
		key := team.NewKey(`{"name": "k", "plan": "p"}`)
		team.Post("/v1/plans/p/rollback", `{"version": 2}`).Is(200).Has(`{"version": 12, "rules.0.limit": 2}`)
		key.Check(`{}`).Has(`{"limit": 2}`)
		team.Post("/v1/plans/p/rollback", `{"version": 99}`).Fails(404, "version 99")

		page := team.Get("/v1/plans/p/versions?limit=3").Has(`{"items.#.version": [12, 11, 10], "items.0.restored_from": 2, "items.0.author": "` + team.Email + `"}`)
		team.Get("/v1/plans/p/versions?limit=2&cursor=" + page.Text("next_cursor")).Has(`{"items.#.version": [9, 8]}`)
		team.Get("/v1/plans/p/versions/5").Has(`{"version": 5, "rules.0.limit": 5}`)

		team.Delete("/v1/keys/" + key.ID).Is(204)
		team.Delete("/v1/plans/p").Is(204)
		team.Get("/v1/plans/p").Fails(404)
		team.Post("/v1/plans/p/rollback", `{"version": 12}`).Is(200).Has(`{"version": 13}`)
	})
}

func TestPlanInUseStays(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		team.PutPlan("a", tenAnHour)
		team.PutPlan("b", noLimitPlan)
		key := team.NewKey(`{"name": "k", "plan": "a", "expires_at": "2026-12-01T09:00:00+08:00"}`)
		page := team.Get("/v1/plans?limit=1").Has(`{"items.#": 1, "items.0.name": "a", "items.0.key_count": 1, "items.0.rule_count": 1}`)
		team.Get("/v1/plans?cursor=" + page.Text("next_cursor")).Has(`{"items.#.name": ["b"], "next_cursor": null}`)

		team.Delete("/v1/plans/a").Fails(409, "live keys")
		clock.Advance(time.Hour)
		key.Check(`{}`).Fails(401, "expired")
		team.Delete("/v1/plans/a").Is(204)
		team.Delete("/v1/plans/a").Fails(404)
		team.Patch("/v1/keys/"+key.ID, `{"expires_at": null}`).Fails(400, `plan "a" does not exist`)
		team.Patch("/v1/keys/"+key.ID, `{"expires_at": null, "plan": "b"}`).Is(200).Has(`{"expires_at": null}`)
		key.Check(`{}`).Is(200).Has(`{"plan": "b"}`)
	})
}

func TestEditsKeepUsage(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(hourly(10))
		assert.Equal(t, 10, key.Passes(50, `{}`))
		team.PutPlan("p", hourly(20))
		assert.Equal(t, 10, key.Passes(50, `{}`), "rejections were not counted, and the raise frees the difference at once")

		const window = `{"rules": [{"name": "w", "algorithm": "fixed_window", "limit": %d, "period": "1h"}]}`
		team.PutPlan("p", fmt.Sprintf(window, 5_000_000))
		key.Check(`{"cost": 35}`).Is(200)
		team.PutPlan("p", fmt.Sprintf(window, 10))
		key.Check(`{}`).Is(429).Has(`{"remaining": 0}`)
	})
}
