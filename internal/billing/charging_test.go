package billing_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const priced = `"limit": 1000, "price": [
	{"match": {"attrs": {"model": ["large"]}}, "per": {"input": 3, "output": 15}}, {"match": {"endpoint": ["/search"]}, "per": {"cost": 500}}]`

func TestPrices(t *testing.T) {
	onBoth(t, priced, func(_ *testing.T, s *shop) {
		s.key.Check(`{"endpoint": "/search"}`).Has(`{"remaining": 500}`)
		s.key.Check(`{"endpoint": "/other", "cost": 4}`).Has(`{"remaining": 496}`)
		s.key.Check(`{"attrs": {"model": "large"}, "units": {"output": 1000000000000}}`).Is(429).Has(`{"reason": "cost_exceeds_limit"}`)
		ticket := s.key.Check(`{"attrs": {"model": "large"}, "units": {"input": 2, "output": 10}, "reserve": true}`).Has(`{"remaining": 340}`).Text("ticket")

		s.PutPlan("p", spend(strings.Replace(priced, "15", "100", 1)))
		s.key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, "units": {"output": 4}}`, ticket)).Is(200)
		s.awaitStatements("used", `[[570]]`)
	})
}

func TestRecordChargesWhateverTheLimitsSay(t *testing.T) {
	onBoth(t, `"limit": 10, "credits": true, "timezone": "Asia/Shanghai"`, func(_ *testing.T, s *shop) {
		s.grant(`"amount": 5`)
		const usage = `{"cost": 40, "idempotency_key": "job-1"}`
		s.key.Post("/v1/record", usage).Is(200).Has(`{"overage": true, "rules.0.overage": 25, "rules.0.remaining": 0, "rules.0.used": 40}`)
		s.clock.Advance(23 * time.Hour)
		s.key.Post("/v1/record", usage).Is(200).Has(`{"replayed": true, "rules.0.started_at": "2026-11-30T16:00:00Z", "rules.0.resets_at": "2026-12-31T16:00:00Z"}`)
		s.charge(1).Is(429)
		s.awaitStatements("used,included,credits,overage", `[[40,10,5,25]]`)
		s.key.Post("/v1/record", `{"reserve": true}`).Fails(400, "reserve")
	})
}

func TestRenewGrowsAReservation(t *testing.T) {
	onBoth(t, `"limit": 10, "credits": true`, func(_ *testing.T, s *shop) {
		s.grant(`"amount": 10`)
		ticket := s.reserve(4)
		renew := func(cost int) *apitest.Response {
			return s.key.Post("/v1/renew", fmt.Sprintf(`{"ticket": %q, "cost": %d}`, ticket, cost))
		}
		renew(15).Is(200)
		renew(15).Is(200)
		renew(21).Is(429).Has(`{"rule": "spend", "remaining": 5}`)
		s.settle(ticket, 12)
		s.key.Get("/v1/quota").Has(`{"rules.0.used": 12, "rules.0.credits": 8}`)
		renew(16).Fails(404)
	})
}

func TestTheSimulatorTakesGrants(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 1`)
	s.Post("/v1/simulate", `{"plan": `+spend(`"limit": 1, "credits": true, "overage": 1`)+`, "grants": [{"rule": "spend", "amount": 2}],
		"checks": [{"cost": 2}, {"cost": 2}, {}]}`).Is(200).Has(`{"decisions.#.allowed": [true, true, false], "decisions.1.overage": true}`)
}
