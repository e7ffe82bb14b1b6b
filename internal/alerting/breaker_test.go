package alerting_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const breakerPlan = `{"rules": [{"name": "pay", "algorithm": "breaker", "by": ["user"], "period": "1m", "min_calls": 1, "open_for": "1m"}]}`

func (s *scene) breakerAlert(fields string) (path string) {
	s.PutPlan("p", breakerPlan)
	return "/v1/alerts/" + s.Post("/v1/alerts", `{"name": "down", "type": "breaker"`+fields+`}`).Is(201).Text("id")
}

func (s *scene) call(user string, failed bool) {
	s.t.Helper()
	ticket := s.key.Check(fmt.Sprintf(`{"user": %q}`, user)).Is(200).Text("ticket")
	s.key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, "failed": %v}`, ticket, failed)).Has(`{"settled": true}`)
}

func TestABreakerAlertFiresForEachBreakerAndResolvesWhenItCloses(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		alert := s.breakerAlert(`, "rule": "pay"`)
		s.call("fine", false)
		s.call("ann", true)
		data := s.notices(firing)[0].Get("data")
		assert.Equal(t, `["p","pay","user=ann","fired"]`, data.Get("[plan,rule,subject,event]").Raw)
		first := data.Get("incident").String()
		s.Get("/v1/incidents/" + first).Has(`{"type": "breaker", "state": "firing", "subject": "user=ann", "breaker.plan": "p", "breaker.rule": "pay", "breaker.owner": "` + s.key.ID + `"}`)

		s.clock.Advance(61 * time.Second)
		s.call("ann", true) // a probe that fails starts no second incident
		s.call("bob", true)
		s.notices(firing, firing)
		s.clock.Advance(61 * time.Second)
		s.call("bob", false)
		assert.Equal(t, "user=bob", s.notices(firing, firing, resolved)[2].Get("data.subject").String())
		s.Get(alert).Has(`{"state": "firing", "incident": "` + first + `"}`)
		s.call("ann", false)
		s.notices(firing, firing, resolved, resolved)
		s.Get(alert).Has(`{"state": "ok"}`)
	})
}

func TestABreakerIsAnnouncedOnceByThreeNodes(t *testing.T) {
	s := newScene(t, apitest.Shared)
	s.breakerAlert("")
	nodes := []*apitest.API{s.API, s.API.Another(t), s.API.Another(t)}
	s.call("ann", true)
	apitest.Eventually(t, "the alert fires", func() bool {
		for _, api := range nodes {
			s.key.Via(api).Check(`{"user": "ann"}`).Is(429)
		}
		return len(s.receiver.accepted()) > 0
	})
	s.clock.Advance(61 * time.Second)
	s.call("ann", false)
	s.notices(firing, resolved)
	assert.Len(t, s.Get("/v1/incidents").At(`items.#(type=="breaker")#`).Array(), 1)
}

func TestEveryWayForABreakerIncidentToEnd(t *testing.T) {
	for name, c := range map[string]struct {
		event string
		end   func(s *scene, alert string)
	}{
		"reset":    {"resolved", func(s *scene, _ string) { s.Post("/v1/keys/"+s.key.ID+"/counters/reset", `{"user": "ann"}`).Is(200) }},
		"expiry":   {"resolved", func(s *scene, _ string) { s.clock.Advance(25 * time.Hour) }},
		"no rule":  {"resolved", func(s *scene, _ string) { s.PutPlan("p", strictPlan) }},
		"edit":     {"alert_edited", func(s *scene, alert string) { s.Patch(alert, `{"plan": "p"}`).Has(`{"state": "ok"}`) }},
		"deletion": {"alert_deleted", func(s *scene, alert string) { s.Delete(alert).Is(204) }},
		"restart": {"resolved", func(s *scene, _ string) {
			s.API.Restart(s.t)
			s.clock.Advance(61 * time.Second)
			s.call("ann", false)
		}},
		"deletion by a node of the first release": {"alert_deleted", func(s *scene, _ string) {
			require.NoError(s.t, s.API.Database(s.t).Write(s.t.Context(), func(tx *gorm.DB) error { return tx.Exec("DELETE FROM alerts").Error }))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, s *scene) {
				alert := s.breakerAlert("")
				s.call("ann", true)
				s.notices(firing)
				c.end(s, alert)
				apitest.Eventually(t, "it resolves", func() bool { return len(s.receiver.accepted()) == 2 })
				assert.Equal(t, `["alert.resolved","`+c.event+`","down"]`, s.receiver.accepted()[1].Get("[type,data.event,data.alert]").Raw)
			})
		})
	}
}

func TestAMutedBreakerAlertAnnouncesLateWhatWasOpenBeforeItWasMade(t *testing.T) {
	s := newScene(t)
	s.PutPlan("p", breakerPlan)
	s.call("ann", true)
	alert := s.breakerAlert(`, "muted_until": "` + s.clock.Now().Add(time.Hour).Format(time.RFC3339) + `"`)
	s.key.Check(`{"user": "ann"}`).Is(429)
	s.await("/v1/incidents", "items.#", "1")
	s.notices()
	s.Patch(alert, `{"muted_until": null}`).Has(`{"state": "firing"}`)
	assert.Equal(t, "announced", s.notices(firing)[0].Get("data.event").String())
}

func TestBreakersPastTheHoursShareHaveOneIncident(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *scene) {
		alert := s.breakerAlert(`, "channels": []`)
		for user := range 105 {
			s.call(fmt.Sprint(user), true)
		}
		const open = "/v1/incidents?limit=1000&state=firing"
		s.await(open, "items.#(overflow>0).overflow", "5").Has(`{"items.#": 101}`)
		s.clock.Advance(61 * time.Second)
		for user := range 105 {
			s.call(fmt.Sprint(user), false)
		}
		s.await(open, "items.#", "1")
		s.clock.Advance(time.Hour)
		s.await(alert, "state", "ok")
	})
}

func TestAChangeEndsMoreIncidentsThanOneTransactionTakes(t *testing.T) {
	const incidents = "/v1/incidents?limit=1000&state="
	for event, change := range map[string]func(s *scene, alert string){
		"alert_edited":  func(s *scene, alert string) { s.Patch(alert, `{"plan": "p"}`).Has(`{"state": "ok"}`) },
		"alert_deleted": func(s *scene, alert string) { s.Delete(alert).Is(204) },
	} {
		t.Run(event, func(t *testing.T) {
			onBoth(t, func(t *testing.T, s *scene) {
				alert := s.breakerAlert(`, "channels": []`)
				for user := range 101 {
					s.call(fmt.Sprint(user), true)
				}
				s.await(incidents+"firing", "items.#", "101")
				change(s, alert)
				ended := s.await(incidents+"resolved", "items.#", "101")
				for _, id := range []string{ended.Text("items.0.id"), ended.Text("items.100.id")} {
					s.Get("/v1/incidents/" + id + "/events").Has(`{"items.#.type": ["fired", "` + event + `"]}`)
				}
				transactions := dbtest.Number(t, s.API.Database(t), "SELECT count(DISTINCT revision) FROM incident_events WHERE type = ?", event)
				assert.EqualValues(t, 2, transactions)
			})
		})
	}
}

func TestABreakerThatOutlastsAnEditHasItsOldIncidentEndedBeforeItsNewOneFires(t *testing.T) {
	s := newScene(t)
	alert := s.breakerAlert("")
	for user := range 101 {
		s.call(fmt.Sprint(user), true)
	}
	s.await("/v1/incidents?limit=1000&state=firing", "items.#", "101")
	s.Patch(alert, `{"plan": "p"}`).Is(200)
	s.key.Check(`{"user": "100"}`).Is(429)
	s.notices(slices.Concat(slices.Repeat([]string{firing}, 101), slices.Repeat([]string{resolved}, 101), []string{firing})...)
}

// Nodes of the first release refuse unknown members in these columns, and evaluate every alert that is open or has a window.
func TestABreakerAlertsRowsAreHarmlessToTheFirstRelease(t *testing.T) {
	s := newScene(t)
	alert := s.breakerAlert("")
	s.call("ann", true)
	s.await(alert, "state", "firing")
	var row struct {
		Settings, Status, Cause string
		Open                    bool
		WindowMs                int64
	}
	require.NoError(t, s.API.Database(t).Read(t.Context(), func(db *gorm.DB) error {
		return db.Raw("SELECT settings, status, cause, open, window_ms FROM alerts JOIN incidents ON alert_id = alerts.id").Scan(&row).Error
	}))
	assert.JSONEq(t, `{"name": "down", "type": "breaker", "threshold": 0, "channels": null}`, row.Settings)
	assert.Equal(t, `["ok",["state","since","incident","reached"]]`, gjson.Get(row.Status, "[state,@keys]").Raw)
	assert.Equal(t, "{}", row.Cause)
	assert.False(t, row.Open)
	assert.Zero(t, row.WindowMs)
}

func TestABreakerAlertRefusesWhatItDoesNotUse(t *testing.T) {
	s := newScene(t)
	for _, field := range []string{`"threshold": 0.5`, `"window": "1m"`, `"hold": "1m"`, `"min_checks": 1`, `"remind_every": "1h"`, `"on": "usage"`, `"below": 1`} {
		s.Post("/v1/alerts", `{"name": "a", "type": "breaker", `+field+`}`).Fails(400, "is not used by a breaker alert")
	}
	s.Post("/v1/alerts", `{"name": "a", "type": "breaker", "rule": "no-greed"}`).Fails(400, "there is no breaker")
}

func TestABreakerIncidentOutlastsAnOutageOfRedis(t *testing.T) {
	redis := testserver.StartRedis(t)
	s := newScene(t, apitest.Setting(func(settings *node.Settings) { settings.RedisURL = redis.URL() }))
	alert := s.breakerAlert("")
	s.call("ann", true)
	s.notices(firing)
	redis.Kill()
	s.call("ann", false) // the node's own breaker is closed
	s.call("bob", true)
	s.key.Check(`{"user": "bob"}`).Has(`{"reason": "circuit_open", "degraded": true}`)
	db := s.API.Database(t)
	rounds := func() int64 {
		return dbtest.Number(t, db, "SELECT value FROM alert_counters WHERE name = 'breaker_rounds'")
	}
	before := rounds()
	apitest.Eventually(t, "two rounds have begun", func() bool { return rounds() >= before+2 })
	s.Get(alert).Has(`{"state": "firing"}`)
	s.notices(firing)
}
