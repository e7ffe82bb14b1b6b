package alerting_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const (
	reached   = "quota.reached"
	dailyPlan = `{"rules": [{"name": "daily", "by": ["user"], "algorithm": "calendar", "limit": 10, "period": "day"},
		{"name": "bucket", "by": ["user"], "limit": 10, "period": "1h"}]}`
)

func (s *scene) quotaAlert(fields string) string {
	s.PutPlan("p", dailyPlan)
	return s.Post("/v1/alerts", `{"name": "nearly out", "type": "quota", `+fields+`}`).Is(201).Text("id")
}

func TestAQuotaIsAnnouncedOncePerSubjectAndPeriod(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.quotaAlert(`"threshold": 0.8`)
		s.key.Check(`{"user": "bob", "cost": 7}`).Is(200)
		s.key.Check(`{"user": "bob", "dry_run": true}`).Is(200)
		s.key.Check(`{"user": "ann", "cost": 8}`).Is(200)
		data := s.notices(reached)[0].Get("data")
		assert.JSONEq(t, fmt.Sprintf(`{"alert": "nearly out", "alert_id": %s, "incident": %s, "threshold": 0.8, "url": "%s/alerts/incidents/%s",
			"plan": "p", "rule": "daily", "owner": %q, "subject": "user=ann", "used": 8, "limit": 10, "resets_at": "2026-12-02T00:00:00Z"}`,
			data.Get("alert_id").Raw, data.Get("incident").Raw, publicURL, data.Get("incident"), s.key.ID), data.Raw)
		s.await("/v1/deliveries", "items.0.status", "delivered")

		// Either way, ann is at 8 or more: Redis has kept her counter, or memory has lost it.
		s.API.Restart(t)
		s.key.Check(`{"user": "ann", "cost": 8}`)
		s.key.Check(`{"user": "cy", "cost": 9}`).Is(200)
		assert.Equal(t, "user=cy", s.notices(reached, reached)[1].Get("data.subject").String())

		s.clock.Advance(24 * time.Hour)
		s.key.Check(`{"user": "ann", "cost": 8}`).Is(200)
		apitest.Eventually(t, "the next day's notice arrives", func() bool { return len(s.receiver.accepted()) == 3 })
		assert.Equal(t, "2026-12-03T00:00:00Z", s.receiver.accepted()[2].Get("data.resets_at").String())
	})
}

func TestACrowdOnTwoNodesIsCountedOnceAndBringsBoundedNotices(t *testing.T) {
	s := newScene(t, apitest.Shared)
	alertID := s.quotaAlert(`"threshold": 0.1, "rule": "daily"`)
	other := s.API.Another(t)
	for _, api := range []*apitest.API{s.API, other} {
		s.key.Via(api).Post("/v1/check/batch", crowd(500)).Is(200)
	}
	// A clean stop records what is waiting.
	require.NoError(t, other.Node.Close())
	incidents := s.await("/v1/incidents?limit=1000&alert="+alertID, "items.#(overflow>0).overflow", "400")
	incidents.Has(`{"items.#": 101}`)
	overflows := 0
	for _, notice := range s.notices(slices.Repeat([]string{reached}, 101)...) {
		if notice.Get("data.overflow").Bool() {
			overflows++
		}
	}
	assert.Equal(t, 1, overflows)

	s.clock.Advance(time.Hour)
	s.key.Check(`{"user": "late"}`).Is(200)
	s.await("/v1/incidents?alert="+alertID, "items.0.subject", "user=late").Has(`{"items.0.overflow": null}`)
}

func TestAnotherNodeLearnsOfAQuotaAlert(t *testing.T) {
	s := newScene(t, apitest.Shared)
	other := s.API.Another(t)
	s.quotaAlert(`"key": "` + s.key.ID + `", "muted_until": "2026-12-02T00:00:00Z"`)
	s.NewKey(`{"name": "out of scope", "plan": "p"}`).Check(`{"user": "bob", "cost": 10}`).Is(200)
	apitest.Eventually(t, "the other node records an incident", func() bool {
		s.key.Via(other).Check(`{"user": "ann", "cost": 8}`)
		return s.Get("/v1/incidents?state=reached").Text(`items.#(subject=="user=ann").id`) != ""
	})
	s.Get("/v1/incidents?state=reached").Has(`{"items.#": 1}`)
	s.notices()
}

func TestSubjectsAndIncidentsExpire(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.Caller = s.API.As(t, s.Post("/v1/tokens", `{"name": "outlives a sign-in", "access": "write"}`).Is(201).Text("secret"))
		s.quotaAlert(`"channels": []`)
		s.key.Check(`{"user": "ann", "cost": 8}`).Is(200)
		path := "/v1/incidents/" + s.await("/v1/incidents", "items.0.subject", "user=ann").Text("items.0.id")
		s.clock.Advance(24 * time.Hour)
		s.Get(path).Has(`{"subject": null, "quota.used": 8}`)

		// Back in time, a subject that was only hidden would show again.
		s.API.Restart(t)
		apitest.Eventually(t, "the subject is erased", func() bool {
			s.clock.Advance(-time.Hour)
			erased := !s.Get(path).At("subject").Exists()
			s.clock.Advance(time.Hour)
			if !erased {
				s.API.Restart(t)
			}
			return erased
		})

		s.clock.Set(time.Date(2028, time.January, 1, 0, 0, 1, 0, time.UTC))
		s.API.Restart(t)
		s.await(path, "status", "404")
	})
}

func TestWithRetentionOffNoNoticeNamesAnEndUser(t *testing.T) {
	s := newScene(t, apitest.Setting(func(settings *node.Settings) { settings.SubjectRetention = "off" }))
	s.alert(`"name": "rejections"`)
	s.traffic(20, s.API)
	s.notices(firing)
	s.quotaAlert(`"threshold": 0.1`)
	s.key.Check(`{"user": "greedy"}`).Is(200)
	for _, notice := range s.notices(firing, reached) {
		assert.NotContains(t, notice.Raw, "greedy")
	}
	assert.NotContains(t, s.Get("/v1/incidents").Body, "greedy")
}

func TestAQuotaOfAllOwnersNamesNoneOfThem(t *testing.T) {
	s := newScene(t, apitest.Embedded)
	s.quotaAlert(`"threshold": 0.8`)
	s.PutPlan("p", `{"rules": [{"name": "all", "scope": "tenant", "algorithm": "calendar", "limit": 10, "period": "day"}]}`)
	s.key.Check(`{"cost": 4}`).Is(200)
	s.NewKey(`{"name": "another", "plan": "p"}`).Check(`{"cost": 4}`).Is(200)
	data := s.notices(reached)[0].Get("data")
	assert.JSONEq(t, `["", 8]`, data.Get("[owner,used]").Raw)
}

func TestALeaseReachesAQuotaOnlyByWhatWasUsed(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.quotaAlert(`"threshold": 0.05`)
		s.PutPlan("p", `{"rules": [{"name": "daily", "by": ["user"], "algorithm": "calendar", "limit": 1000, "period": "day", "sync": "leased"}]}`)
		for user, used := range map[string]int{"ann": 1, "bob": 60} {
			lease := s.key.Post("/v1/leases", fmt.Sprintf(`{"take": [{"check": {"user": %q}, "checks": 100}]}`, user)).Has(`{"leases.0.checks": 100}`)
			s.key.Post("/v1/leases", fmt.Sprintf(`{"return": [{"ticket": %q, "used": %d}]}`, lease.Text("leases.0.ticket"), used)).Is(200)
		}
		data := s.notices(reached)[0].Get("data")
		assert.Equal(t, "user=bob", data.Get("subject").String())
		assert.EqualValues(t, 60, data.Get("used").Int())
	})
}
