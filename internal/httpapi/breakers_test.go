package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func report(key *apitest.Key, allowed *apitest.Response, result string) {
	key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, %s}`, allowed.Is(200).Text("ticket"), result)).Has(`{"settled": true}`)
}

const succeeded, failed = `"failed": false`, `"failed": true`

func TestABreakerOpensProbesAndCloses(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "pay", "algorithm": "breaker", "period": "10s", "min_calls": 4,
			"error_ratio": 0.5, "open_for": "30s", "probes": 2}]}`)
		straggler, lateStraggler := key.Check(`{}`).Has(`{"rule": null, "slot_ttl_ms": null, "rules.0.state": "closed"}`), key.Check(`{}`)
		report(key, key.Check(`{}`), failed)
		clock.Advance(10 * time.Second)
		for _, result := range []string{failed, succeeded, succeeded, failed} {
			report(key, key.Check(`{}`), result)
		}
		key.Check(`{}`).Is(429).Has(`{"reason": "circuit_open", "rule": "pay", "retry_after_ms": 30000}`)

		clock.Advance(30 * time.Second)
		first, second := key.Check(`{}`), key.Check(`{}`)
		report(key, straggler, failed)
		key.Check(`{}`).Is(429).Has(`{"rules.0.state": "half_open"}`)
		report(key, first, succeeded)
		report(key, second, failed)
		key.Check(`{}`).Has(`{"retry_after_ms": 30000}`)

		clock.Advance(30 * time.Second)
		key.Check(`{}`).Is(200) // never reports
		report(key, key.Check(`{}`), succeeded)
		key.Check(`{}`).Is(429)
		clock.Advance(30 * time.Second)
		report(key, key.Check(`{}`), succeeded)
		report(key, lateStraggler, failed)
		for range 3 {
			report(key, key.Check(`{}`).Has(`{"rules.0.state": "closed"}`), failed)
		}
		key.Check(`{}`).Is(200)
	})
}

func TestAProbeIsSpentOnlyWhenTheWholeCheckIsAllowed(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [
			{"name": "short", "algorithm": "breaker", "period": "10s", "min_calls": 5, "slow": "800ms", "slow_ratio": 1, "open_for": "10s"},
			{"name": "long", "algorithm": "breaker", "period": "10s", "min_calls": 5, "slow": "800ms", "slow_ratio": 1, "open_for": "20s"}]}`)
		for range 5 {
			report(key, key.Check(`{}`), `"latency_ms": 800.5`)
		}
		clock.Advance(11 * time.Second)
		key.Check(`{}`).Has(`{"rule": "long", "retry_after_ms": 9000}`)
		clock.Advance(9 * time.Second)
		report(key, key.Check(`{}`), `"latency_ms": 800`)
		key.Check(`{}`).Has(`{"rules.#.state": ["closed", "closed"]}`)
	})
}
