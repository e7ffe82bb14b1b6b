package alerting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
	"github.com/headgate-quota/headgate/internal/node"
)

// quietAtFourPercent makes an alert at 5%, shows that it stays silent, and lets that traffic leave its window.
func (s *scene) quietAtFourPercent(nodes ...*apitest.API) (alertID string) {
	alertID = s.alert(`"name": "rejections", "threshold": 0.05, "min_checks": 20, "channels": ["` + s.receiver.channelID + `"]`)
	s.traffic(4, nodes...)
	s.awaitRound()
	s.Get("/v1/alerts/" + alertID).Has(`{"state": "ok"}`)
	s.notices()
	s.clock.Advance(pastTheWindow)
	return alertID
}

func TestSilenceThenOneFiringThenOneResolved(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		nodes := []*apitest.API{s.API}
		if s.API.Config.DatabaseURL != "" {
			nodes = append(nodes, s.API.Another(t))
		}
		alertID := s.quietAtFourPercent(nodes...)

		s.traffic(20, nodes...)
		data := s.notices(firing)[0].Get("data")
		incident := s.Get("/v1/alerts/" + alertID).Has(`{"state": "firing"}`).Text("incident")
		assert.Equal(t, "rejections", data.Get("alert").String())
		assert.Equal(t, data.Get("rejected").Float()/data.Get("checks").Float(), data.Get("reject_rate").Float())
		assert.Greater(t, data.Get("reject_rate").Float(), 0.05)
		assert.Equal(t, "no-greed", data.Get("top_rules.0.rule").String())
		assert.Equal(t, "user=greedy", data.Get("top_subjects.0.subject").String())
		assert.Equal(t, publicURL+"/alerts/incidents/"+incident, data.Get("url").String())
		s.awaitRound()

		s.clock.Advance(pastTheWindow)
		assert.Equal(t, incident, s.notices(firing, resolved)[1].Get("data.incident").String())
		s.Get("/v1/alerts/" + alertID).Has(`{"state": "ok", "incident": null}`)
		s.Get("/v1/incidents?state=firing&alert=" + alertID).Has(`{"items.#": 0}`)
		s.Get("/v1/incidents?state=resolved&alert=" + alertID).Has(`{"items.#": 1, "items.0.top_subjects.0.user": "greedy"}`)
		s.Get("/v1/incidents/" + incident + "/events").Has(`{"items.#.type": ["fired", "resolved"], "items.#.notified": [1, 1]}`)
	})
}

func TestAFailingReceiverGetsBothNoticesLaterAndInOrder(t *testing.T) {
	s := newScene(t, apitest.Shared)
	other := s.API.Another(t)
	alertID := s.quietAtFourPercent(s.API, other)
	s.receiver.fail(true)
	s.traffic(20, s.API, other)
	apitest.Eventually(t, "a delivery fails", func() bool { return s.receiver.fail(true) > 0 })
	s.clock.Advance(pastTheWindow)
	s.await("/v1/alerts/"+alertID, "state", "ok")

	s.receiver.fail(false)
	apitest.Eventually(t, "the back-off is over", func() bool {
		s.clock.Advance(time.Second)
		return len(s.receiver.accepted()) > 0
	})
	s.notices(firing, resolved)
}

func TestAnotherNodeTakesOver(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"stopped", "cut off without warning"} {
		t.Run(end, func(t *testing.T) {
			var link apitest.DatabaseLink
			s := newScene(t, link.Shared)
			// The first node is alone until it has evaluated, so that the rounds are its own.
			first := s.API
			s.quietAtFourPercent(first)
			second := first.Another(t, link.Bypass)
			s.traffic(20, first, second)
			s.notices(firing)
			s.await("/v1/deliveries", "items.0.status", "delivered")

			if end == "stopped" {
				require.NoError(t, first.Node.Close())
			} else {
				link.Cut()
				defer link.Restore()
			}
			s.Caller = s.Via(second)
			s.awaitRound()
			s.clock.Advance(pastTheWindow)
			s.notices(firing, resolved)
		})
	}
}

func TestAnOutageDoesNotResolveAnIncident(t *testing.T) {
	var link apitest.DatabaseLink
	s := newScene(t, link.Shared)
	alertID := s.alert(`"name": "rejections"`)
	s.traffic(20, s.API)
	s.notices(firing)
	s.await("/v1/deliveries", "items.0.status", "delivered")

	link.Cut()
	apitest.Eventually(t, "the node misses its database", func() bool { return s.Get("/v1/alerts").Status == 503 })
	s.clock.Advance(pastTheWindow)
	s.traffic(20, s.API)
	link.Restore()
	s.await("/v1/alerts/"+alertID, "state", "firing")
	s.awaitRound()
	s.notices(firing)
}

func TestEachDayHasItsOwnIncident(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.alert(`"name": "rejections"`)
		s.traffic(20, s.API)
		s.notices(firing)
		s.clock.Advance(23 * time.Hour)
		s.notices(firing, resolved)
		s.clock.Advance(59 * time.Minute)
		s.traffic(20, s.API)
		notices := s.notices(firing, resolved, firing)
		assert.NotEqual(t, notices[0].Get("data.incident").String(), notices[2].Get("data.incident").String())
	})
}

func TestTheDefaultAlertTellsEveryNewChannel(t *testing.T) {
	smtp := mailtest.Start(t)
	s := newScene(t, apitest.Setting(func(settings *node.Settings) { settings.SMTPURL, settings.SMTPFrom = smtp.URL, "headgate@example.com" }))
	s.Team = s.API.SignUp(t)
	s.key = s.KeyOn(strictPlan)
	path := "/v1/alerts/" + s.Get("/v1/alerts").Has(`{"items.#": 1}`).Text("items.0.id")
	s.Get(path).Has(`{"type": "reject_rate", "threshold": 0.05, "window": "5m", "min_checks": 20, "channels": null, "state": "ok"}`)
	s.traffic(20, s.API)
	// A flush may split the batch, and the mail must have the figures of all of it.
	s.await("/v1/usage", "checks", "100")
	incident := s.await(path, "state", "firing").Text("incident")
	s.awaitRound()

	s.Post("/v1/channels", `{"name": "mail", "type": "email", "to": ["`+s.Email+`"]}`).Is(201)
	apitest.Eventually(t, "the mail arrives", func() bool { return len(smtp.Messages()) > 0 })
	mail := smtp.Messages()[0]
	assert.Contains(t, mail.Subject, "Firing: High reject rate")
	for _, part := range []string{"20% of checks were rejected in the last 5m (20 of 100)", "rule no-greed", "user=greedy", "/alerts/incidents/" + incident} {
		assert.Contains(t, mail.Text, part)
	}
}

func TestHoldMuteAndReminder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		path := "/v1/alerts/" + s.Post("/v1/alerts", `{"name": "slow", "window": "2h", "hold": "1m", "remind_every": "10m"}`).Is(201).Text("id")
		s.traffic(20, s.API)
		s.await(path, "state", "pending")
		s.Patch(path, `{"muted_until": "2026-12-01T00:05:00Z"}`).Is(200).Has(`{"state": "muted"}`)
		s.clock.Advance(time.Minute)
		s.await(path, "[state,incident].#", "2")
		s.notices()

		s.clock.Advance(4 * time.Minute)
		s.notices(firing)
		s.clock.Advance(10 * time.Minute)
		assert.Equal(t, "reminded", s.notices(firing, firing)[1].Get("data.event").String())
		incident := s.Get(path).Has(`{"state": "firing", "muted_until": null}`).Text("incident")
		s.Get("/v1/incidents/" + incident + "/events").Has(`{"items.#.type": ["fired", "announced", "reminded"], "items.#.notified": [0, 1, 1]}`)
	})
}

func TestEditingOrDeletingClosesTheIncident(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		alertID := s.alert(`"name": "rejections"`)
		path := "/v1/alerts/" + alertID
		s.traffic(20, s.API)
		s.notices(firing)
		s.Patch(path, `{"name": "renamed", "threshold": 0.05}`).Is(200).Has(`{"state": "firing"}`)
		s.Patch(path, `{"threshold": 0.1}`).Is(200).Has(`{"state": "ok"}`)
		assert.Equal(t, "alert_edited", s.notices(firing, resolved, firing)[1].Get("data.event").String())
		s.Delete(path).Is(204)
		assert.Equal(t, "alert_deleted", s.notices(firing, resolved, firing, resolved)[3].Get("data.event").String())
		s.Get("/v1/incidents?alert=" + alertID).Has(`{"items.#.state": ["resolved", "resolved"], "items.#.alert": ["renamed", "rejections"]}`)
	})
}

func TestAnAlertSeesOnlyItsScope(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *scene) {
		s.PutPlan("calm", `{"rules": [{"name": "roomy", "limit": 1000, "period": "1s"}]}`)
		calm := s.NewKey(`{"name": "calm", "plan": "calm"}`)
		for _, scope := range []string{`"key": "` + calm.ID + `"`, `"plan": "calm"`, `"rule": "roomy"`} {
			s.alert(`"name": "calm", "min_checks": 1, ` + scope)
		}
		for _, scope := range []string{`"key": "` + s.key.ID + `"`, `"plan": "p"`, `"rule": "no-greed"`} {
			s.alert(`"name": "loud", ` + scope)
		}
		calm.Check(`{"user": "greedy"}`).Is(200)
		s.traffic(20, s.API)
		s.notices(firing, firing, firing)
		s.Get("/v1/alerts").Has(`{"items.#(name==\"calm\")#.state": ["ok", "ok", "ok"]}`)
	})
}
