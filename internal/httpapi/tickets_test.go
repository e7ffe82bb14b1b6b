package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const llmPlan = `{"rules": [{"name": "requests", "limit": 10, "period": "1m"},
	{"name": "tokens", "unit": "tokens", "algorithm": "fixed_window", "limit": 1000, "period": "1m"}]}`

func onTicket(key *apitest.Caller, route string, check *apitest.Response, amounts string) *apitest.Response {
	key.T.Helper()
	return key.Post("/v1/"+route, fmt.Sprintf(`{"ticket": %q%s}`, check.Is(200).Text("ticket"), amounts))
}

func TestReservations(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(llmPlan).Caller
		reserve := func(tokens int) *apitest.Response {
			return key.Check(fmt.Sprintf(`{"reserve": true, "units": {"tokens": %d}}`, tokens))
		}
		used := func(want string) { key.Get("/v1/quota").Has(`{"rules.#.used": ` + want + `}`) }

		first := reserve(1000)
		reserve(300).Is(429)
		onTicket(team.NewKey(`{"name": "stranger", "plan": "p"}`).Caller, "settle", first, ``).Fails(404)
		onTicket(key, "settle", first, `, "units": {"tokens": 200}`).Has(`{"settled": true}`)
		second := reserve(300).Is(200)
		onTicket(key, "settle", first, `, "units": {"tokens": 0}`).Is(200).Has(`{"settled": false}`)
		used(`[2, 500]`)

		unknownSize, forgotten := key.Check(`{"reserve": true}`), reserve(1)
		onTicket(key, "settle", unknownSize, `, "cost": 0, "units": {"tokens": 900}`).Is(200)
		used(`[3, 1401]`)

		clock.Advance(time.Minute)
		key.Check(`{"units": {"tokens": 400}}`).Has(`{"ticket": null}`)
		onTicket(key, "settle", second, `, "units": {"tokens": 0}`).Has(`{"settled": true}`)
		used(`[1, 400]`)

		clock.Advance(time.Hour)
		onTicket(key, "settle", forgotten, ``).Fails(404)
		key.Post("/v1/settle", `{"ticket": "made up"}`).Fails(404)
		key.Post("/v1/settle", `{}`).Fails(400, "ticket")
	})
}

func TestSlots(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 2, "ttl": "10s"},
			{"name": "rate", "algorithm": "calendar", "limit": 100, "period": "day"}]}`).Caller
		vanished, working := key.Check(`{"cost": 5}`).Has(`{"slot_ttl_ms": 10000}`), key.Check(`{}`)
		key.Check(`{}`).Is(429).Has(`{"rule": "slots", "retry_after_ms": 10000, "ticket": null, "rules.1.remaining": 94}`)
		onTicket(key, "settle", working, `, "cost": 3`).Fails(400, "reserve")

		clock.Advance(6 * time.Second)
		onTicket(key, "renew", working, ``).Has(`{"slot_ttl_ms": 10000}`)
		clock.Advance(5 * time.Second)
		onTicket(key, "renew", vanished, ``).Fails(404)
		key.Check(`{}`).Is(200)
		onTicket(key, "settle", vanished, ``).Has(`{"settled": false}`)
		key.Check(`{}`).Is(429)
		onTicket(key, "settle", working, ``).Has(`{"settled": true}`)
		key.Check(`{}`).Is(200).Has(`{"rules.1.remaining": 92}`)
	})
}

func TestIdempotency(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "algorithm": "calendar", "limit": 3, "period": "day"}]}`)
		const check = `{"user": 42, "reserve": true, "idempotency_key": "order-1"}`
		first := key.Check(check).Is(200).Has(`{"replayed": null}`)
		clock.Advance(59 * time.Second)
		again := key.Check(`{"user": "42", "cost": 1, "attrs": {}, "reserve": true, "idempotency_key": "order-1"}`).Is(200)
		assert.JSONEq(t, `{"replayed": true, `+first.Body[1:], again.Body)
		key.Check(`{"user": 43, "reserve": true, "idempotency_key": "order-1"}`).Fails(409, "idempotency_key")

		key.Check(`{"cost": 3, "idempotency_key": "order-2"}`).Is(429)
		key.Check(`{"cost": 1, "idempotency_key": "order-2"}`).Has(`{"remaining": 1, "replayed": null}`)
		clock.Advance(time.Second)
		key.Check(check).Has(`{"remaining": 0, "replayed": null}`)
	})
}

func TestAdaptiveLimit(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "r", "limit": 100, "period": "1s", "adaptive": {"min": 60, "max_cpu": 0.8}}]}`)
		reporter := team.NewKey(`{"name": "monitor", "plan": "p", "reports_load": true}`)
		key.Post("/v1/load", `{"cpu": 1}`).Fails(403, "reports_load")
		reporter.Post("/v1/load", `{"cpu": 95}`).Fails(400, "cpu")
		reporter.Post("/v1/load", `{"cpu": 0.5}`).Has(`{"rules.0.effective_limit": 100}`)
		for _, want := range []int{80, 64, 60} {
			clock.Advance(time.Second)
			reporter.Post("/v1/load", `{"cpu": 0.9}`).Is(200)
			reporter.Post("/v1/load", `{"cpu": 0.9}`).Has(fmt.Sprintf(`{"rules.0.effective_limit": %d}`, want))
			key.Check(`{}`).Has(fmt.Sprintf(`{"limit": %d}`, want))
		}
		key.Check(`{"cost": 90}`).Is(429).Has(`{"reason": "rate_limited"}`)
		if api.Config.DatabaseURL != "" {
			key.Via(api.Another(t)).Check(`{}`).Has(`{"limit": 60}`)
		}
		clock.Advance(3 * time.Second)
		key.Check(`{}`).Has(`{"limit": 70}`)
		clock.Advance(time.Minute)
		key.Check(`{}`).Has(`{"limit": 100}`)
	})
}
