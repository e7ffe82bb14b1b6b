package preview_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestAQuotaIsJudgedFromItsPresentUsage(t *testing.T) {
	t.Parallel()
	planWith := func(quota string) string {
		return `{"rules": [{"name": "hourly", "limit": 1000, "period": "1h"}, {"algorithm": "calendar", "period": "month", ` + quota + `}]}`
	}
	clock := apitest.NewClock()
	api := apitest.Start(t, clock.Drive, apitest.Setting(func(s *node.Settings) { s.SubjectRetention = "1h" }))
	team := api.SignUp(t)
	key := team.KeyOn(planWith(`"name": "monthly", "limit": 100`))
	key.Check(`{"cost": 90}`).Is(200)
	clock.Advance(48 * time.Hour)
	assert.Equal(t, 10, key.Passes(12, `{}`))
	clock.Advance(time.Minute)

	preview := func(quota string) *apitest.Response {
		return team.Post("/v1/plans/p/preview", `{"plan": `+planWith(quota)+`}`)
	}
	apitest.Eventually(t, "the checks are recorded", func() bool { return preview(`"name": "monthly", "limit": 95`).At("compared").Int() == 12 })
	preview(`"name": "monthly", "limit": 95`).Has(`{"current.rejected": 2, "draft.rejected": 7, "rules.1.draft.judged": true}`)
	assert.Contains(t, preview(`"name": "renamed", "limit": 95`).Has(`{"draft.rejected": 0}`).At("draft.not_judged").Value(), "renamed")
}
