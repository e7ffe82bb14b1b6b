package alerting_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// A transaction that runs out of time is tried again whole. So if its statements grew in number with the incidents,
// a crowd would never be saved to a database that is distant or busy.

// crowd is a batch of checks, one for each of so many users.
func crowd(users int) string {
	var checks []string
	for user := range users {
		checks = append(checks, fmt.Sprintf(`{"user": %d}`, user))
	}
	return `{"checks": [` + strings.Join(checks, ",") + `]}`
}

func TestACrowdReachesAQuotaWithADistantDatabase(t *testing.T) {
	var link apitest.DatabaseLink
	s := newScene(t, link.Shared)
	alertID := s.quotaAlert(`"threshold": 0.1, "rule": "daily"`)
	link.Delay(apitest.FarAway)
	s.key.Post("/v1/check/batch", crowd(150)).Is(200)
	s.await("/v1/incidents?limit=1000&alert="+alertID, "items.#(overflow>0).overflow", "50").Has(`{"items.#": 101}`)
	s.await("/v1/deliveries?limit=1000", "items.#", "101")
}

func TestACrowdOfBreakersIsAnnouncedAndResolvedWithADistantDatabase(t *testing.T) {
	const users, deliveries = 40, "/v1/deliveries?limit=1000"
	var link apitest.DatabaseLink
	s := newScene(t, link.Shared)
	s.PutPlan("p", breakerPlan)
	for user := range users {
		s.call(fmt.Sprint(user), true)
	}
	alert := s.breakerAlert(`, "muted_until": "` + s.clock.Now().Add(time.Hour).Format(time.RFC3339) + `"`)

	link.Delay(apitest.FarAway)
	s.key.Post("/v1/check/batch", crowd(users)).Is(200)
	s.await("/v1/incidents?limit=1000&alert="+path.Base(alert), "items.#", fmt.Sprint(users))
	// These edits are not what is tested, and a busy machine can make them late too.
	apitest.Eventually(t, "the mute ends", func() bool { return s.Patch(alert, `{"muted_until": null}`).Status == 200 })
	s.await(deliveries, "items.#", fmt.Sprint(users))
	apitest.Eventually(t, "the breaker is removed", func() bool { return s.Put("/v1/plans/p", strictPlan).Status == 200 })
	s.await(alert, "state", "ok")

	link.Delay(0)
	notices := s.notices(slices.Concat(slices.Repeat([]string{firing}, users), slices.Repeat([]string{resolved}, users))...)
	assert.Equal(t, incidentsOf(notices[:users]), incidentsOf(notices[users:]), "both come oldest first")
}

func incidentsOf(notices []gjson.Result) (ids []string) {
	for _, notice := range notices {
		ids = append(ids, notice.Get("data.incident").String())
	}
	return ids
}
