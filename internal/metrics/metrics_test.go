package metrics_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var scraped = apitest.Setting(func(s *node.Settings) { s.MetricsListen = "127.0.0.1:0" })

const onePerUser = `{"deny": [{"user": ["abuser"]}], "rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"}]}`

func TestTrafficAddsNoSeries(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		before := api.Metrics(t)
		key := api.SignUp(t).KeyOn(onePerUser)
		for user := range 20 {
			key.Passes(2, fmt.Sprintf(`{"user": %d, "endpoint": "/%[1]d"}`, user))
		}
		key.Check(`{"user": "abuser"}`).Is(403)
		after := api.Metrics(t)
		assert.ElementsMatch(t, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
		assert.Subset(t, after, map[string]float64{
			`headgate_decisions_total{result="allowed"}`: 20, `headgate_decisions_total{result="rate_limited"}`: 20,
			`headgate_decisions_total{result="denied"}`: 1, `headgate_check_duration_seconds_count`: 41,
		})
		key.Get("/metrics").Is(404)
	}, scraped)
}

func TestRedisFigures(t *testing.T) {
	t.Parallel()
	redis := testserver.StartRedis(t)
	api := apitest.Start(t, scraped, apitest.NewClock().Drive, apitest.Setting(func(s *node.Settings) { s.RedisURL = redis.URL() }))
	key := api.SignUp(t).KeyOn(onePerUser)
	key.Post("/v1/check/batch", `{"checks": [{"user": 1}, {"user": 1}, {"user": 1}]}`).Is(200)
	key.Check(`{"user": 1}`).Is(429)
	figures := api.Metrics(t)
	assert.Equal(t, 1.0, figures[`headgate_redis_batch_size_bucket{le="4"}`]-figures[`headgate_redis_batch_size_bucket{le="2"}`])
	assert.Subset(t, figures, map[string]float64{`headgate_local_tier_hits_total{kind="rejection"}`: 1, `headgate_store_errors_total`: 0})

	redis.Kill()
	key.Check(`{"user": 2}`).Is(200)
	figures = api.Metrics(t)
	assert.Positive(t, figures[`headgate_store_errors_total`])
	assert.Subset(t, figures, map[string]float64{`headgate_store_up{store="counters"}`: 0, `headgate_degraded_decisions_total`: 1})
}

func TestAlertRulesAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	served := strings.Join(slices.Collect(maps.Keys(apitest.Start(t, scraped).Metrics(t))), "\n")
	for _, file := range []string{"../../deploy/prometheus-rules.yml", "../../docs/operations/monitoring.md"} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		names := regexp.MustCompile(`headgate_\w+`).FindAllString(string(text), -1)
		require.NotEmpty(t, names)
		for _, name := range names {
			assert.Contains(t, served, name, file)
		}
	}
}
