package usage_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const tenAnHour = `{"rules": [{"name": "r", "limit": 10, "period": "1h"}]}`

func TestTwoNodesCountWhatTheirCallersCounted(t *testing.T) {
	t.Parallel()
	const callers, batches, batchSize, cost = 4, 50, 500, 2
	clock := apitest.NewClock()
	first := apitest.Start(t, apitest.Shared, clock.Drive, fastLoops)
	team := first.SignUp(t)
	team.PutPlan("p", `{"rules": [{"name": "r", "limit": 30000, "period": "1d"}]}`)
	var keys [callers]*apitest.Key
	for i := range keys {
		keys[i] = team.NewKey(`{"name": "k", "plan": "p"}`)
	}
	nodes := [2]*apitest.API{first, first.Another(t)}
	body := `{"checks": [` + strings.Repeat(fmt.Sprintf(`,{"cost": %d}`, cost), batchSize)[1:] + `]}`

	var allowed, rejected [callers]int
	var sent atomic.Int64
	var running sync.WaitGroup
	for caller, key := range keys {
		running.Go(func() {
			for range batches {
				answer := postUnchecked(t, nodes[sent.Add(1)%2].URL+"/v1/check/batch", key.Token, body)
				for _, decision := range answer.Decisions {
					if decision.Allowed {
						allowed[caller]++
					} else {
						rejected[caller]++
					}
				}
				clock.Advance(time.Second)
			}
		})
	}
	running.Wait()

	awaitFigure(team, "checks", 100_000)
	for i, key := range keys {
		require.Equal(t, batches*batchSize, allowed[i]+rejected[i])
		require.Positive(t, min(allowed[i], rejected[i]))
		team.Via(nodes[i%2]).Get("/v1/usage?key=" + key.ID).
			Has(fmt.Sprintf(`{"allowed": %d, "rejected": %d, "cost": %d}`, allowed[i], rejected[i], cost*allowed[i]))
	}
	passed := allowed[0] + allowed[1] + allowed[2] + allowed[3]
	team.Get("/v1/usage").Has(fmt.Sprintf(`{"allowed": %d, "rejected": %d, "cost": %d}`, passed, 100_000-passed, cost*passed))
}

type batchAnswer struct{ Decisions []struct{ Allowed bool } }

// postUnchecked skips the comparison with the OpenAPI document, which takes longer than the checks do.
func postUnchecked(t *testing.T, address, token, body string) (answer batchAnswer) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

func TestCleanStopLosesNothing(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		team.KeyOn(tenAnHour).Passes(13, `{}`)
		api.Restart(t)
		team.Get("/v1/usage").Has(`{"allowed": 10, "rejected": 3}`)
	})
}

func TestDatabaseOutageLosesNothing(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	var proxy *testserver.Proxy
	api := apitest.Start(t, clock.Drive, fastLoops, func(t testing.TB, config *node.Config) {
		proxy, config.DatabaseURL = testserver.StartProxyFor(t, testserver.PostgresURL(t))
	})
	team := api.SignUp(t)
	key := team.KeyOn(tenAnHour)
	allowed := key.Passes(1, `{}`)

	proxy.Cut()
	for range 150 {
		clock.Advance(2 * time.Second)
		allowed += key.Passes(1, `{}`)
	}
	team.Get("/v1/usage").Fails(503)
	proxy.Restore()

	assert.EqualValues(t, allowed, awaitFigure(team, "checks", 151).Has(`{"series.57.checks": 30}`).At("allowed").Int())
}

func TestDegradedChecksAreCounted(t *testing.T) {
	t.Parallel()
	redis := testserver.StartRedis(t)
	team := apitest.Start(t, fastLoops, apitest.Setting(func(s *node.Settings) { s.RedisURL = redis.URL() })).SignUp(t)
	key := team.KeyOn(tenAnHour)
	key.Check(`{}`).Is(200)
	redis.Kill()
	key.Check(`{}`).Has(`{"degraded": true}`)
	awaitFigure(team, "checks", 2).Has(`{"degraded": 1}`)
}
