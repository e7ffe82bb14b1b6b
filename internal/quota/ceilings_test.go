package quota

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/local"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const patience = 30 * time.Second

// blipInDryRuns is a store whose Redis is out of reach for each dry run, and back before the next call.
type blipInDryRuns struct {
	limiter.Store
	t     *testing.T
	proxy *testserver.Proxy
}

func (s blipInDryRuns) Decide(ctx context.Context, checks ...*limiter.Check) {
	if !checks[0].DryRun {
		s.Store.Decide(ctx, checks...)
		return
	}
	s.proxy.Cut()
	s.Store.Decide(ctx, checks...)
	s.proxy.Restore()
	require.Eventually(s.t, s.Healthy, patience, 5*time.Millisecond)
}

func TestFullTenantsCheckDoesNotAskRedisAgainAfterAFailedTrial(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	redis, err := redisstore.New(redisstore.Config{Config: redisconn.Config{URL: "redis://" + proxy.Addr(), Timeout: patience}})
	require.NoError(t, err)
	redis.Start()
	counters := local.Wrap(t.Context(), redis, "", nil)
	defer counters.Close()
	noRoom := ceiling.NewGuard(ceiling.Amounts{ceiling.ChecksPerSecond: 10, ceiling.Counters: 0}, time.Now)
	defer noRoom.Close()

	var spec plan.Spec
	require.NoError(t, plan.Decode([]byte(`{"rules": [{"name": "r", "limit": 5, "period": "1h"}]}`), &spec))
	caller := catalog.Caller{Account: &catalog.Account{Counters: limiter.NewOwner("tenant", "owner")}}
	caller.Plan, err = plan.Compile(spec)
	require.NoError(t, err)

	decision, err := NewService(blipInDryRuns{counters, t, proxy}, noRoom, time.Now).Check(t.Context(), caller, &Check{})
	require.NoError(t, err)
	assert.True(t, decision.Allowed)
	assert.True(t, decision.Degraded, "Redis would have answered a second call")
}
