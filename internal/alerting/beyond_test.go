package alerting_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const prepaid = `{"rules": [{"name": "spend", "algorithm": "calendar", "limit": 10, "period": "month", "credits": true, "overage": 50}]}`

func TestAnAlertOnALowBalanceIsArmedAgainByAGrant(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.PutPlan("p", prepaid)
		s.Post("/v1/alerts", `{"name": "low", "type": "quota", "on": "balance"}`).Fails(400, "below")
		s.Post("/v1/alerts", `{"name": "low", "type": "quota", "on": "balance", "below": 20}`).Is(201)
		topUp := func() { s.Post("/v1/owners/"+s.key.ID+"/grants", `{"rule": "spend", "amount": 100}`).Is(201) }
		s.key.Check(`{"cost": 10}`).Is(200)
		topUp()
		s.key.Check(`{"cost": 80}`).Is(200)
		s.awaitQuotaRound()
		s.notices()

		s.key.Check(`{"cost": 5}`).Is(200)
		assert.Equal(t, `["balance",15]`, s.notices(reached)[0].Get("[data.on,data.credits]").Raw)
		s.key.Check(`{}`).Is(200)
		topUp()
		s.key.Check(`{"cost": 110}`).Is(200)
		assert.EqualValues(t, 4, s.notices(reached, reached)[1].Get("data.credits").Int())
	})
}

func TestAnAlertOnEnteringOverage(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.PutPlan("p", prepaid)
		s.Post("/v1/alerts", `{"name": "over", "type": "quota", "on": "overage"}`).Is(201)
		ticket := s.key.Check(`{"cost": 40, "reserve": true}`).Has(`{"overage": true}`).Text("ticket")
		s.awaitQuotaRound()
		s.key.Post("/v1/settle", `{"ticket": "`+ticket+`", "cost": 10}`).Is(200)
		s.awaitQuotaRound()
		s.notices()

		s.key.Check(`{"cost": 3}`).Is(200)
		assert.Equal(t, `["overage",3]`, s.notices(reached)[0].Get("[data.on,data.overage]").Raw)
	})
}
