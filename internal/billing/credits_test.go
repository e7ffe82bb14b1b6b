package billing_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestAChargeSpansTheLimitGrantsAndOverage(t *testing.T) {
	onBoth(t, `"limit": 10, "credits": true, "overage": 5`, func(_ *testing.T, s *shop) {
		s.grant(`"amount": 7`)
		s.grant(`"amount": 3, "expires_at": "2026-12-20T00:00:00Z"`)
		s.charge(8).Has(`{"remaining": 17, "limit": 10, "rules.0.credits": 10, "rules.0.overage": 0, "overage": null}`)
		s.charge(18).Is(429).Has(`{"rules.0.credits": 10, "remaining": 17}`)
		s.charge(6).Has(`{"remaining": 11, "rules.0.credits": 6, "overage": null}`)
		s.Get("/v1/owners/acme/grants").Has(`{"items.#.remaining": [0, 6]}`)

		ticket := s.key.Check(`{"cost": 10, "reserve": true}`).Has(`{"overage": true, "rules.0.overage": 4, "remaining": 1}`).Text("ticket")
		s.settle(ticket, 4)
		s.key.Get("/v1/quota").Has(`{"rules.0.credits": 2, "rules.0.overage": 0, "rules.0.used": 18, "rules.0.remaining": 7}`)
		s.awaitStatements("used,included,credits,overage,final", `[[18,10,8,0,false]]`)

		s.Patch("/v1/owners/acme", `{"limits": {"spend": {"overage": 100}}}`).Is(201)
		s.charge(102).Has(`{"overage": true, "remaining": 0}`)
	})
}

func TestPrepaidAlone(t *testing.T) {
	onBoth(t, `"limit": 0, "credits": true`, func(t *testing.T, s *shop) {
		s.charge(1).Is(429)
		first := s.grant(`"amount": 100`)
		apitest.Eventually(t, "the owner is freed", func() bool { return s.charge(50).Status == 200 })
		s.charge(10).Has(`{"remaining": 40}`)

		s.at("2027-01-01T00:00:00Z")
		s.grant(`"amount": 5`)
		s.PutPlan("other", strings.Replace(spend(`"limit": 0, "credits": true`), "month", "day", 1))
		s.Put("/v1/owners/acme", `{"plan": "other"}`).Is(201)
		s.key.Token = s.Post("/v1/keys/"+s.key.ID+"/rotate", `{}`).Text("secret")
		s.charge(0).Has(`{"plan": "other", "remaining": 45}`)

		s.Delete("/v1/owners/acme/grants/" + first).Is(204)
		s.Delete("/v1/owners/acme/grants/" + first).Is(204)
		s.Get("/v1/owners/acme/grants").Has(`{"items.1.used": 60, "items.1.remaining": 0}`)
		s.charge(6).Is(429)
		s.charge(5).Is(200)
	})
}

func TestAGrantIsMadeOnce(t *testing.T) {
	onBoth(t, `"limit": 0, "credits": true`, func(_ *testing.T, s *shop) {
		const order = `{"rule": "spend", "amount": 9, "idempotency_key": "order-1", "expires_at": "2027-01-05T00:00:00Z"}`
		var tries sync.WaitGroup
		for range 8 {
			tries.Go(func() { s.Post("/v1/owners/acme/grants", order) })
		}
		tries.Wait()
		s.charge(0).Has(`{"remaining": 9}`)

		s.at("2027-06-01T00:00:00Z")
		s.Post("/v1/owners/acme/grants", order).Is(200).Has(`{"replayed": true, "remaining": 0}`)
		s.Post("/v1/owners/acme/grants", strings.Replace(order, "9", "10", 1)).Fails(409, "another grant")
		s.Get("/v1/owners/acme/grants").Has(`{"items.#": 1}`)
	})
}

func TestBadGrants(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 0, "credits": true`)
	for fields, cause := range map[string]string{
		`"rule": "spend", "amount": -10`: "amount", `"rule": "spend", "amount": 0`: "amount", `"rule": "spend", "amount": 1.5`: "amount",
		`"rule": "spend", "amount": 1000000000001`: "amount", `"amount": 1`: "rule is required", `"rule": "spent", "amount": 1`: "no plan has",
		`"rule": "spend", "amount": 1, "expires_at": "2020-01-01T00:00:00Z"`: "future",
	} {
		s.Post("/v1/owners/acme/grants", "{"+fields+"}").Fails(400, cause)
	}
	assert.Contains(t, s.Post("/v1/owners/acne/grants", `{"rule": "spend", "amount": 1}`).Is(201).Text("warnings.0.detail"), "has no key")
}

func TestSpentGrantsMakeRoomForNewOnes(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 0, "credits": true`)
	for range 100 {
		s.grant(`"amount": 2`)
	}
	s.charge(21).Is(200)
	s.Get("/v1/owners/acme/grants").Is(200)
	s.Post("/v1/owners/acme/grants", `{"rule": "spend", "amount": 1}`).Fails(409, "at most 100")
	s.clock.Advance(71 * time.Minute)
	s.grant(`"amount": 1`)
	s.charge(0).Has(`{"remaining": 180}`)
	s.Get("/v1/owners/acme/grants?limit=200").Has(`{"items.100.used": 2, "items.90.used": 1}`)
}

func TestBalancesAreExactOnSeveralNodes(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 20, "credits": true, "overage": 30`, apitest.Shared)
	nodes := []*apitest.Caller{s.key.Caller, s.key.Via(s.API.Another(t))}
	s.grant(`"amount": 25`)
	s.grant(`"amount": 25`)
	var passed atomic.Int64
	var callers sync.WaitGroup
	for i := range 6 {
		callers.Go(func() { passed.Add(int64(nodes[i%2].Passes(30, `{}`))) })
	}
	callers.Wait()
	assert.EqualValues(t, 100, passed.Load())
	s.awaitStatements("used,included,credits,overage", `[[100,20,50,30]]`)
}

func TestARestoreNeitherGrantsNorSpendsTwice(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t)
	s := openShop(t, `"limit": 10, "credits": true`, ownRedis(server))
	s.API.Another(t)
	s.grant(`"amount": 100`)
	for lost := 1; lost <= 2; lost++ {
		s.charge(30).Is(200)
		s.awaitStatements("used", fmt.Sprintf(`[[%d]]`, 30*lost))
		s.Get("/v1/owners/acme/grants").Has(fmt.Sprintf(`{"items.0.used": %d}`, 30*lost-10))
		s.clock.Advance(time.Second)
		server.Restart()
		s.await(s.key.Caller, "/v1/quota", "[degraded,rules.0.used,rules.0.credits]", fmt.Sprintf(`[%d,%d]`, 30*lost, 110-30*lost))
	}
	s.awaitStatements("used,included,credits", `[[60,10,50]]`)
}
