package gatewaytest_test

import (
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestPacedRequestIsHeld(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, _ := visit(t, g, `{"rules": [{"name": "r", "algorithm": "leaky_bucket", "limit": 1, "period": "300ms", "max_wait": "300ms"}]}`)
		began := time.Now()
		assert.Equal(t, []int{200, 200, 429}, client.statuses(3, "/"))
		assert.GreaterOrEqual(t, time.Since(began), 300*time.Millisecond)
	})
}

// The second rule counts the requests that were admitted, so the test can hang up instead of waiting with them.
func TestQueueIsAsLongAsThePlanSays(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		client, key := visit(t, g, `{"rules": [{"name": "pace", "limit": 1, "period": "1s", "max_wait": "15s"},
			{"name": "admitted", "limit": 100, "period": "1h"}]}`)
		var requests sync.WaitGroup
		var rejected atomic.Int64
		t.Cleanup(requests.Wait)
		for range 18 {
			requests.Go(func() {
				if response, err := client.send(http.MethodGet, "/", ""); err == nil {
					defer response.Body.Close()
					if response.StatusCode == http.StatusTooManyRequests {
						rejected.Add(1)
					}
				}
			})
		}
		admitted := func() int64 { return key.Get("/v1/quota").At("rules.1.used").Int() }
		apitest.Eventually(t, "all are decided", func() bool { return admitted()+rejected.Load() == 18 })
		assert.EqualValues(t, 16, admitted())
	})
}

func TestGatewayOutlastsTheWaitThatItAsksFor(t *testing.T) {
	onEach(t, []gateway{nginx, nginxSelling, caddy}, func(t *testing.T, g gateway) {
		secondsOf := func(setting string) int {
			found := regexp.MustCompile(`(?:` + setting + `) +(\d+)s`).FindStringSubmatch(g.text(t))
			require.NotNil(t, found, setting)
			seconds, err := strconv.Atoi(found[1])
			require.NoError(t, err)
			return seconds
		}
		assert.Greater(t, secondsOf("proxy_read_timeout|response_header_timeout"), secondsOf("X-Headgate-Max-Wait"))
	})
}
