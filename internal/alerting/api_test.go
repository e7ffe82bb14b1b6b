package alerting_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestBadAlertsAreRefusedWithTheirCause(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *scene) {
		s.PutPlan("other", `{"rules": []}`)
		stranger := s.API.SignUp(s.t).KeyOn(strictPlan)
		for fields, detail := range map[string]string{
			`"type": "latency"`:                          "reject_rate, quota or breaker",
			`"threshold": 5`:                             "0.05 for 5%",
			`"threshold": "5%"`:                          "threshold",
			`"threshold": -0.1`:                          "threshold",
			`"window": "9s"`:                             "10s to 24h",
			`"window": "25h"`:                            "10s to 24h",
			`"window": 300`:                              "with its unit",
			`"min_checks": -1`:                           "min_checks",
			`"hold": "2d"`:                               "hold",
			`"remind_every": "1s"`:                       "remind_every",
			`"muted_until": "2020-01-01T00:00:00Z"`:      "muted_until",
			`"channels": ["nope"]`:                       `"nope" does not exist`,
			`"key": "` + stranger.ID + `"`:               "there is no key",
			`"key": "\u0000"`:                            "there is no key",
			`"plan": "gold"`:                             "there is no plan",
			`"plan": "\u0000"`:                           "there is no plan",
			`"plan": "other", "key": "` + s.key.ID + `"`: "the key is on plan",
			`"rule": "typo"`:                             `no rule "typo" in any plan`,
			`"rule": "no-greed", "plan": "other"`:        "in plan other",
			`"type": "quota", "rule": "no-greed"`:        "no calendar rule",
			`"type": "quota", "threshold": 80`:           "0.8 for 80%",
			`"type": "quota", "window": "5m"`:            "window is not used",
			`"treshold": 0.1`:                            "unknown field",
		} {
			s.Post("/v1/alerts", `{"name": "a", `+fields+`}`).Fails(400, detail)
		}
		s.Post("/v1/alerts", `{}`).Fails(400, "name is required")
		s.Get("/v1/incidents?state=open").Fails(400, "firing, resolved or reached")
		s.Get("/v1/alerts").Has(`{"items.#": 1}`)
	})
}

func TestAnEditKeepsWhatItLeavesOutAndNullRestoresTheDefault(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *scene) {
		s.PutPlan("doomed", strictPlan)
		channel := `"` + s.receiver.channelID + `"`
		path := "/v1/alerts/" + s.alert(`"name": " a ", "threshold": 0.2, "hold": "30s", "plan": "doomed ", "channels": [`+channel+`,`+channel+`]`)
		s.Delete("/v1/plans/doomed").Is(204)
		s.Patch(path, `{"min_checks": 5}`).Is(200)
		s.Get(path).Has(`{"name": "a", "threshold": 0.2, "window": "10s", "hold": "30s", "plan": "doomed", "min_checks": 5, "channels": [` + channel + `]}`)
		s.Patch(path, `{"type": "quota"}`).Fails(400, "cannot be changed")

		s.Delete("/v1/channels/" + s.receiver.channelID).Is(204)
		s.Get(path).Has(`{"channels": []}`)
		s.Patch(path, `{"threshold": null, "window": null, "hold": null, "plan": null, "channels": null}`).Is(200).
			Has(`{"threshold": 0.05, "window": "5m", "hold": null, "plan": null, "channels": null}`)
		s.Delete(path).Is(204)
		s.Get(path).Fails(404)
	})
}

func TestATenantHasAtMostAHundredAlerts(t *testing.T) {
	s := newScene(t)
	for range 99 {
		s.alert(`"name": "a"`)
	}
	s.Post("/v1/alerts", `{"name": "a"}`).Fails(503, "100 alerts", "HEADGATE_TENANT_ALERTS")
}

func TestPublicURL(t *testing.T) {
	t.Parallel()
	address := testserver.FreeAddr(t)
	assert.Equal(t, "http://"+address, apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.Listen = address })).Node.PublicURL())

	for _, bad := range []string{"limits.example.com", "ftp://example.com", "https://example.com/?a=b", "https://"} {
		config := apitest.Configure(t, apitest.Setting(func(s *node.Settings) { s.PublicURL = bad }))
		config.Logger = slog.New(slog.DiscardHandler)
		_, err := node.Start(t.Context(), config)
		require.ErrorContains(t, err, "HEADGATE_PUBLIC_URL", bad)
	}
}
