package alerting_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
	"github.com/headgate-quota/headgate/internal/node"
)

func quotaOf(limit int) string {
	return fmt.Sprintf(`{"rules": [{"name": "monthly", "algorithm": "calendar", "limit": %d, "period": "month"}]}`, limit)
}

// awaitQuotaRound returns once the counters noted so far have been judged, by seeing another tenant's reach its line.
func (s *scene) awaitQuotaRound() {
	for range 2 {
		witness := s.API.SignUp(s.t)
		key := witness.KeyOn(quotaOf(1))
		witness.Post("/v1/alerts", `{"name": "witness", "type": "quota"}`).Is(201)
		key.Check(`{}`).Is(200)
		apitest.Eventually(s.t, "the witness is heard", func() bool { return witness.Get("/v1/incidents").At("items.#").Int() == 1 })
	}
}

func TestARaiseOrAResetArmsAQuotaAlertAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.PutPlan("p", quotaOf(100))
		s.Post("/v1/alerts", `{"name": "nearly out", "type": "quota"}`).Is(201)
		s.key.Check(`{"cost": 90}`).Is(200)
		s.notices(reached)

		s.PutPlan("p", quotaOf(110))
		s.key.Check(`{}`).Is(200)
		s.awaitQuotaRound()
		s.notices(reached)

		s.PutPlan("p", quotaOf(200))
		s.key.Check(`{"cost": 69}`).Is(200)
		assert.EqualValues(t, 160, s.notices(reached, reached)[1].Get("data.used").Int())

		s.Post("/v1/keys/"+s.key.ID+"/counters/reset", `{}`).Is(200)
		s.key.Check(`{"cost": 170}`).Is(200)
		s.notices(reached, reached, reached)
	})
}

func TestOnlySettledAmountsReachAQuotaAlert(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.PutPlan("p", quotaOf(1000))
		s.Post("/v1/alerts", `{"name": "nearly out", "type": "quota"}`).Is(201)
		settle := func(ticket string, cost int) {
			s.key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, "cost": %d}`, ticket, cost)).Has(`{"settled": true}`)
		}
		ticket := s.key.Check(`{"cost": 900, "reserve": true}`).Has(`{"rules.#": 1}`).Text("ticket")
		s.key.Check(`{}`).Is(200)
		s.awaitQuotaRound()
		settle(ticket, 10)
		s.awaitQuotaRound()
		s.notices()

		settle(s.key.Check(`{"cost": 5, "reserve": true}`).Text("ticket"), 789)
		assert.EqualValues(t, 800, s.notices(reached)[0].Get("data.used").Int())
	})
}

func TestAReservationThatRunsOutStands(t *testing.T) {
	s := newScene(t)
	s.PutPlan("p", quotaOf(1000))
	s.Post("/v1/alerts", `{"name": "nearly out", "type": "quota"}`).Is(201)
	s.key.Check(`{"cost": 900, "reserve": true}`).Is(200)
	s.clock.Advance(73 * time.Minute)
	s.notices(reached)
}

func TestOneBadMailboxIsRetriedAloneAndMarksItsChannel(t *testing.T) {
	smtp := mailtest.Start(t)
	s := newScene(t, apitest.Setting(func(settings *node.Settings) { settings.SMTPURL, settings.SMTPFrom = smtp.URL, "headgate@example.com" }))
	id := s.Post("/v1/channels", `{"name": "mail", "type": "email", "to": ["ops@example.com", "full@example.com"]}`).Is(201).Text("id")
	for _, message := range smtp.Messages() {
		s.Post("/v1/confirm", `{"secret": "`+message.LinkSecret()+`"}`).Is(200)
	}
	smtp.Refuse("full@example.com", 452)
	s.PutPlan("p", quotaOf(1))
	s.Post("/v1/alerts", `{"name": "nearly out", "type": "quota"}`).Is(201)
	s.key.Check(`{}`).Is(200)
	marked := func(want bool) func() bool {
		return func() bool {
			s.clock.Advance(time.Second)
			return s.Get("/v1/channels/"+id).At("failing").Exists() == want
		}
	}
	apitest.Eventually(t, "the channel is marked", marked(true))
	smtp.Refuse("full@example.com", 0)
	apitest.Eventually(t, "the mark is gone", marked(false))

	messages := smtp.Messages()[2:]
	require.Len(t, messages, 2)
	assert.Equal(t, []string{"full@example.com"}, messages[1].To)
	assert.Contains(t, messages[0].Text, "Key k has used 1 of 1")
}
