package httpapi_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func onCluster(t testing.TB, config *node.Config) {
	config.RedisMode, config.RedisURL = "cluster", testserver.StartCluster(t, testserver.Security{}, 2).URL()
}

func TestLimitsAcrossOwners(t *testing.T) {
	t.Parallel()
	for mode, backend := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared, "cluster": onCluster} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			clock := apitest.NewClock()
			api := apitest.Start(t, backend, clock.Drive)
			for name, test := range map[string]func(*testing.T, *customers){
				"every algorithm": everyAlgorithmIsShared, "by": subjectsAreShared, "deals": dealsDoNotApply, "tickets": ticketsSpanBothScopes,
				"slots": slotsSpanBothScopes, "idempotency": idempotencySpansBothScopes, "reset": resetSparesTheTenant,
				"adaptive": sharedLimitAdapts, "leases": leasedLimitIsShared,
			} {
				t.Run(name, func(t *testing.T) { test(t, &customers{Team: api.SignUp(t), clock: clock}) })
			}
		})
	}
}

// customers is a team with two owners, who are on different plans with the same rules.
type customers struct {
	*apitest.Team
	clock      *apitest.Clock
	acme, bolt *apitest.Key
}

func (c *customers) use(rules ...string) {
	for _, name := range []string{"a", "b"} {
		c.PutPlan(name, `{"rules": [`+strings.Join(rules, ",")+`]}`)
	}
	c.acme = c.NewKey(`{"name": "k", "plan": "a", "owner": "acme", "reports_load": true}`)
	c.bolt = c.NewKey(`{"name": "k", "plan": "b", "owner": "bolt"}`)
}

func daily(name, fields string) string {
	return fmt.Sprintf(`{"name": %q, "algorithm": "calendar", "period": "day", %s}`, name, fields)
}

var eachFour, allSix = daily("each", `"limit": 4`), daily("all", `"scope": "tenant", "limit": 6`)

func everyAlgorithmIsShared(t *testing.T, c *customers) {
	for algorithm, fields := range map[string]string{
		"token_bucket": `"period": "1h"`, "leaky_bucket": `"period": "1h", "max_wait": "50m"`, "fixed_window": `"period": "1h"`,
		"sliding_window": `"period": "1h"`, "sliding_log": `"period": "1h"`, "calendar": `"period": "day"`, "concurrency": `"ttl": "1h"`,
		"warm_up": `"period": "1h", "warmup": "1ms", "max_wait": "55m"`,
	} {
		c.use(fmt.Sprintf(`{"name": "all", "scope": "tenant", "algorithm": %q, "limit": 6, %s}`, algorithm, fields), daily(algorithm, `"limit": 4`))
		assert.Equal(t, 4, c.acme.Passes(5, `{}`), algorithm)
		assert.Equal(t, 2, c.bolt.Passes(5, `{}`), algorithm)
		c.bolt.Check(`{}`).Is(429).Has(`{"rule": "all", "rules.#.allowed": [false, true], "rules.1.remaining": 2, "degraded": null}`)
	}
	stranger := &customers{Team: c.API.SignUp(t)}
	stranger.use(allSix)
	assert.Equal(t, 6, stranger.acme.Passes(7, `{}`), "another tenant has its own")
	c.Put("/v1/plans/a", `{"rules": [`+daily("all", `"scope": "global", "limit": 1`)+`]}`).Fails(400, "scope must be owner or tenant")
}

func subjectsAreShared(t *testing.T, c *customers) {
	c.use(daily("sign-ins", `"scope": "tenant", "by": ["ip"], "limit": 3`))
	assert.Equal(t, 2, c.acme.Passes(2, `{"ip": "203.0.113.7"}`))
	assert.Equal(t, 1, c.bolt.Passes(3, `{"ip": "203.0.113.7"}`))
	assert.Equal(t, 3, c.bolt.Passes(4, `{"ip": "203.0.113.8"}`))
}

func dealsDoNotApply(_ *testing.T, c *customers) {
	c.use(eachFour, `{"name": "all", "scope": "tenant", "algorithm": "calendar", "period": "month", "limit": 6}`)
	c.Put("/v1/owners/acme", `{"anchor_day": 15, "limits": {"each": {"limit": 50}, "all": {"limit": 50}}}`)
	c.acme.Get("/v1/quota").Has(`{"rules.#.limit": [50, 6], "rules.0.scope": null, "rules.1.scope": "tenant", "rules.1.resets_at": "2027-01-01T00:00:00Z"}`)
}

func ticketsSpanBothScopes(_ *testing.T, c *customers) {
	c.use(eachFour, allSix)
	reserved := c.acme.Check(`{"cost": 4, "reserve": true}`).Is(200)
	c.bolt.Check(`{"cost": 4, "reserve": true}`).Is(429).Has(`{"ticket": null, "rules.#.remaining": [4, 2]}`)
	onTicket(c.bolt.Caller, "settle", reserved, ``).Fails(404)
	onTicket(c.acme.Caller, "settle", reserved, `, "cost": 1`).Has(`{"settled": true}`)
	onTicket(c.acme.Caller, "settle", reserved, `, "cost": 0`).Has(`{"settled": false}`)
	c.bolt.Check(`{"cost": 4, "reserve": true}`).Is(200).Has(`{"rules.#.remaining": [0, 1]}`)
	c.acme.Get("/v1/quota").Has(`{"rules.#.used": [1, 5]}`)

	c.use(eachFour, daily("tokens", `"scope": "tenant", "unit": "tokens", "limit": 1000`))
	onTicket(c.acme.Caller, "settle", c.acme.Check(`{"reserve": true}`), `, "units": {"tokens": 700}`).Has(`{"settled": true}`)
	c.bolt.Get("/v1/quota").Has(`{"rules.1.used": 700}`)
}

func slotsSpanBothScopes(_ *testing.T, c *customers) {
	c.use(`{"name": "each", "algorithm": "concurrency", "limit": 1, "ttl": "10s"}`,
		`{"name": "all", "scope": "tenant", "algorithm": "concurrency", "limit": 1, "ttl": "10s"}`)
	working := c.acme.Check(`{}`).Is(200)
	for range 2 {
		c.clock.Advance(8 * time.Second)
		onTicket(c.acme.Caller, "renew", working, ``).Is(200)
	}
	c.bolt.Check(`{}`).Is(429).Has(`{"rule": "all", "rules.#.remaining": [1, 0]}`)
	onTicket(c.acme.Caller, "settle", working, ``).Has(`{"settled": true}`)
	c.bolt.Check(`{}`).Is(200)
}

func idempotencySpansBothScopes(_ *testing.T, c *customers) {
	c.use(allSix, eachFour)
	reserved := c.bolt.Check(`{"cost": 4, "reserve": true}`).Is(200)
	c.acme.Check(`{"cost": 3, "idempotency_key": "k"}`).Is(429)
	onTicket(c.bolt.Caller, "settle", reserved, `, "cost": 2`).Is(200)
	c.acme.Check(`{"cost": 3, "idempotency_key": "k"}`).Is(200).Has(`{"replayed": null, "rules.#.remaining": [1, 1]}`)
	c.bolt.Check(`{"idempotency_key": "k"}`).Is(200).Has(`{"replayed": null}`)
	c.acme.Check(`{"cost": 3, "idempotency_key": "k"}`).Is(200).Has(`{"replayed": true, "rules.#.remaining": [1, 1]}`)
	c.acme.Check(`{"cost": 2, "idempotency_key": "k"}`).Fails(409)

	c.use(eachFour)
	c.acme.Check(`{"cost": 3, "idempotency_key": "k"}`).Is(200).Has(`{"replayed": true, "rules.#.remaining": [1, 1]}`)
}

func resetSparesTheTenant(_ *testing.T, c *customers) {
	c.use(eachFour, allSix, daily("users", `"scope": "tenant", "by": ["user"], "limit": 5`))
	c.acme.Check(`{"user": "u", "cost": 3}`).Is(200)
	counters := "/v1/keys/" + c.bolt.ID + "/counters/"
	c.Post(counters+"inspect", `{"user": "u"}`).Has(`{"rules.#.used": [0, 3, 3]}`)
	c.Post(counters+"reset", `{}`).Has(`{"reset": ["each"]}`)
	c.Post(counters+"reset", `{"user": "u"}`).Has(`{"reset": ["users"]}`)
	c.acme.Get("/v1/quota?user=u").Has(`{"rules.#.used": [3, 3, 0]}`)
	c.Post(counters+"reset?rule=all", `{}`).Has(`{"reset": ["all"]}`)
	c.acme.Get("/v1/quota").Has(`{"rules.#.used": [3, 0]}`)
}

func sharedLimitAdapts(t *testing.T, c *customers) {
	c.use(daily("all", `"scope": "tenant", "limit": 10, "adaptive": {"max_cpu": 0.5}`))
	c.bolt.Check(`{"cost": 5}`).Is(200)
	c.acme.Post("/v1/load", `{"cpu": 0.9}`).Is(200)
	assert.Equal(t, 3, c.acme.Passes(5, `{}`))
}

func leasedLimitIsShared(t *testing.T, c *customers) {
	c.use(daily("all", `"scope": "tenant", "limit": 300, "sync": "leased"`))
	passed := 0
	apitest.Eventually(t, "the whole limit has passed", func() bool {
		passed += c.acme.Passes(10, `{}`) + c.bolt.Passes(10, `{}`)
		return passed >= 300
	})
	assert.Equal(t, 300, passed+c.acme.Passes(10, `{}`)+c.bolt.Passes(10, `{}`))
}

func TestSimulatorTakesATenantScope(t *testing.T) {
	t.Parallel()
	apitest.Start(t).SignUp(t).Post("/v1/simulate", `{"plan": {"rules": [`+allSix+`]}, "checks": [{"cost": 6}, {}]}`).
		Has(`{"decisions.#.allowed": [true, false]}`)
}
