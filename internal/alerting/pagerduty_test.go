package alerting_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestPagerDutyHearsOfEveryEnd(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(s *scene, alert string){
		"edited":  func(s *scene, alert string) { s.Patch(alert, `{"threshold": 0.9}`).Is(200) },
		"deleted": func(s *scene, alert string) { s.Delete(alert).Is(204) },
		"muted and taken off the channel": func(s *scene, alert string) {
			s.Patch(alert, `{"muted_until": "2026-12-02T00:00:00Z", "channels": []}`).Is(200)
			s.clock.Advance(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, events := newScene(t), make(chan string, 10)
			pagerDuty := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				events <- gjson.GetBytes(body, "[event_action,dedup_key]").Raw
			}))
			t.Cleanup(pagerDuty.Close)
			body := fmt.Sprintf(`{"name": "pager", "type": "pagerduty", "url": %q, "routing_key": %q}`, pagerDuty.URL, strings.Repeat("r", 32))
			pager := s.Post("/v1/channels", body).Is(201).Text("id")
			alert := "/v1/alerts/" + s.Post("/v1/alerts", `{"name": "a", "channels": ["`+pager+`"]}`).Is(201).Text("id")
			s.traffic(20, s.API)
			incident := s.await(alert, "state", "firing").Text("incident")
			end(s, alert)
			apitest.Eventually(t, "both events arrive", func() bool { return len(events) == 2 })
			for _, action := range []string{"trigger", "resolve"} {
				assert.Equal(t, `["`+action+`","`+incident+`"]`, <-events)
			}
		})
	}
}
