package node_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const twoAnHour = `{"rules": [{"name": "r", "limit": 2, "period": "1h"}]}`

// outageTimeout is too long for a busy machine to cause an outage, and short enough to sit out a frozen Redis.
const outageTimeout = 5 * time.Second

func TestNodesStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	template := &apitest.API{Config: apitest.Configure(t, apitest.Shared)}
	nodes := make([]*apitest.API, 4)
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() { nodes[i] = template.Another(t) })
	}
	starting.Wait()
	require.NotContains(t, nodes, (*apitest.API)(nil))
	team := nodes[0].SignUp(t)
	for _, other := range nodes {
		team.Via(other).Get("/v1/me").Is(200)
	}
}

func TestKnownKeysOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*testserver.Proxy){"cut off": (*testserver.Proxy).Cut, "frozen": (*testserver.Proxy).Freeze} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct := apitest.Start(t, apitest.Shared)
			var link apitest.DatabaseLink
			api := direct.Another(t, link.Insert)
			team := api.SignUp(t)
			key := team.KeyOn(twoAnHour)

			fail(link.Proxy)
			team.Get("/v1/plans").Fails(503, "database")
			apitest.Eventually(t, "the outage is reported", func() bool { return team.Get("/readyz").Is(200).Text("down.0") == "database" })
			assert.Equal(t, 2, key.Passes(3, `{}`))
			api.As(t, "hgk_"+strings.Repeat("0", 48)).Check(`{}`).Fails(503, "database")
			team.Via(direct).Delete("/v1/keys/" + key.ID).Is(204)

			link.Restore()
			apitest.Eventually(t, "the edit made meanwhile is live", func() bool { return key.Check(`{}`).Status == 401 })
			apitest.Eventually(t, "management is back", func() bool { return team.Get("/v1/plans").Status == 200 })
		})
	}
}

func TestChecksOutliveRedis(t *testing.T) {
	t.Parallel()
	redis := testserver.StartRedis(t)
	api := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.RedisURL, s.RedisTimeout = redis.URL(), outageTimeout }))
	key := api.SignUp(t).KeyOn(twoAnHour)
	reserved := key.Check(`{"reserve": true}`).Is(200)

	redis.Freeze()
	key.Check(`{}`).Is(200).Has(`{"degraded": true}`)
	key.Check(`{"cost": 2}`).Is(429).Has(`{"degraded": true}`)
	key.Post("/v1/settle", `{"ticket": "`+reserved.Text("ticket")+`"}`).Fails(503, "counter store")
	key.Get("/readyz").Is(200).Has(`{"status": "degraded", "down": ["redis"]}`)

	redis.Thaw()
	apitest.Eventually(t, "Redis decides again", func() bool { return !key.Check(`{"dry_run": true}`).At("degraded").Bool() })
	key.Get("/v1/quota").Has(`{"rules.0.used": 1}`)
}
