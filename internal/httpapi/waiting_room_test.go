package httpapi_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func room(fields string) string {
	return `{"rules": [{"name": "sale", "algorithm": "waiting_room", "ttl": "5m", ` + fields + `}]}`
}

func TestVisitorsAreAdmittedInOrder(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(room(`"limit": 2, "max_queue": 4`))
		key.Check(asUser(1)).Is(200)
		key.Check(`{"ip": "203.0.113.7"}`).Is(200)
		key.Check(`{}`).Has(`{"allowed": true, "skipped": ["sale"]}`)
		for i := 1; i <= 4; i++ {
			key.Check(asUser(10 + i)).Is(429).Has(fmt.Sprintf(`{"reason": "queued", "position": %d, "estimated_wait_ms": %d}`, i, (i+1)/2*300_000))
		}
		key.Check(asUser(15)).Is(429).Has(`{"reason": "queue_full", "position": null}`)
		key.Post("/v1/leave", asUser(1)).Has(`{"left": true}`)
		key.Post("/v1/leave", asUser(1)).Has(`{"left": false}`)
		assert.Zero(t, key.Passes(5, asUser(12)), "asking more often gains nothing")

		// 11 has closed the tab, and 13 leaves the queue.
		key.Post("/v1/leave", asUser(13)).Has(`{"left": true}`)
		clock.Advance(30 * time.Second)
		key.Check(asUser(14)).Has(`{"position": 3}`)
		key.Check(asUser(12)).Is(429)
		clock.Advance(30 * time.Second)
		key.Check(asUser(14)).Has(`{"position": 2}`)
		key.Check(asUser(12)).Is(200)
		key.Get("/v1/quota").Has(`{"rules.0.used": 2, "rules.0.waiting": 1}`)

		clock.Advance(4 * time.Minute)
		key.Check(asUser(12)).Is(200)
		clock.Advance(4 * time.Minute)
		key.Get("/v1/quota").Has(`{"rules.0.used": 1, "rules.0.waiting": 0}`)
		key.Check(asUser(20)).Is(200)
		key.Check(asUser(21)).Is(429)
		team.Post("/v1/keys/"+key.ID+"/counters/reset", `{}`).Is(200)
		key.Get("/v1/quota").Has(`{"rules.0.used": 0, "rules.0.waiting": 0}`)
	})
}

func TestEarlyVisitorsAreShuffled(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(room(`"limit": 1, "opens_at": "2026-12-01T00:00:10Z"`))
		const early = 20
		for i := range early {
			key.Check(asUser(i)).Has(`{"reason": "queued", "position": null, "retry_after_ms": 10000}`)
		}
		clock.Advance(10 * time.Second)
		key.Check(asUser("late")).Has(`{"position": 21}`)
		var positions []int64
		for i := range early {
			positions = append(positions, key.Check(asUser(i)).At("position").Int())
		}
		first := slices.Index(positions, 0)
		require.NotEqual(t, -1, first, "one is let in")
		assert.False(t, slices.IsSorted(positions))
		key.Get("/v1/quota").Has(`{"rules.0.used": 1, "rules.0.waiting": 20}`)
	})
}

func TestGatesOutliveARestart(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "room", "algorithm": "waiting_room", "limit": 1, "match": {"present": ["user"]}},
		{"name": "circuit", "algorithm": "breaker", "period": "1h", "open_for": "1h", "min_calls": 1, "match": {"endpoint": ["pay"]}},
		{"name": "trap", "limit": 0, "period": "1h", "ban": {"for": ["2h"]}, "match": {"endpoint": ["trap"]}}]}`)
	key.Check(asUser(1)).Is(200)
	key.Check(asUser(2)).Is(429)
	key.Check(`{"endpoint": "trap"}`).Is(429)
	report(key, key.Check(`{"endpoint": "pay"}`), failed)
	api.Restart(t)
	key.Check(asUser(3)).Has(`{"position": 2}`)
	key.Check(`{"endpoint": "trap"}`).Has(`{"reason": "banned"}`)
	key.Check(`{"endpoint": "pay"}`).Has(`{"reason": "circuit_open"}`)
}
