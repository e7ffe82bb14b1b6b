package node_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// breakable is a Redis that keeps its data through each way of failing.
type breakable struct {
	*testserver.Redis
	proxy *testserver.Proxy
	do    func(command ...any)
}

func startBreakable(t *testing.T) breakable {
	server := testserver.StartRedis(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	t.Cleanup(func() { _ = client.Close() })
	return breakable{server, testserver.StartProxy(t, server.Addr()), func(command ...any) {
		require.NoError(t, client.Do(t.Context(), command...).Err())
	}}
}

func (b breakable) use(_ testing.TB, config *node.Config) {
	config.RedisURL, config.RedisTimeout = "redis://"+b.proxy.Addr(), outageTimeout
}

// Each failure returns its own repair.
var failures = map[string]func(t *testing.T, b breakable) (mend func()){
	"refused": func(_ *testing.T, b breakable) func() { b.proxy.Cut(); return b.proxy.Restore },
	"frozen":  func(_ *testing.T, b breakable) func() { b.Freeze(); return b.Thaw },
	"read-only": func(t *testing.T, b breakable) func() {
		host, port, _ := net.SplitHostPort(testserver.FreeAddr(t))
		b.do("REPLICAOF", host, port)
		return func() { b.do("REPLICAOF", "NO", "ONE") }
	},
	"out of memory": func(_ *testing.T, b breakable) func() {
		b.do("CONFIG", "SET", "maxmemory", "1")
		return func() { b.do("CONFIG", "SET", "maxmemory", "0") }
	},
}

func monthly(policy string) string {
	return fmt.Sprintf(`{"on_store_failure": %q, "rules": [{"name": "monthly", "algorithm": "calendar", "limit": 10, "period": "month", %s}]}`, policy, apitest.AtNoon)
}

func awaitRedis(t *testing.T, api *apitest.API, up bool) {
	apitest.Eventually(t, "the node knows how Redis is", func() bool { return api.As(t, "").Get("/readyz").At("down").Exists() != up })
}

func TestEachPolicyInEachFailure(t *testing.T) {
	t.Parallel()
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startBreakable(t)
			api := apitest.Start(t, b.use)
			team, keys := api.SignUp(t), map[string]*apitest.Key{}
			for _, policy := range []string{"local", "allow", "deny"} {
				team.PutPlan(policy, monthly(policy))
				keys[policy] = team.NewKey(`{"name": "k", "plan": "` + policy + `"}`)
				keys[policy].Check(`{"cost": 4}`).Is(200).Has(`{"degraded": null}`)
			}

			mend := fail(t, b)
			awaitRedis(t, api, false)
			keys["local"].Check(`{}`).Is(200).Has(`{"degraded": true, "limit": 10, "remaining": 5}`)
			assert.Equal(t, 5, keys["local"].Passes(9, `{}`))
			assert.Equal(t, 9, keys["allow"].Passes(9, `{}`))
			keys["allow"].Check(`{"cost": 11}`).Is(429).Has(`{"reason": "cost_exceeds_limit"}`)
			keys["deny"].Check(`{}`).Is(503).Has(`{"allowed": false, "reason": "store_unavailable", "degraded": true}`)

			mend()
			for policy, used := range map[string]int64{"local": 10, "allow": 13, "deny": 4} {
				apitest.Eventually(t, policy+" is charged what was admitted", func() bool {
					standing := keys[policy].Get("/v1/quota")
					return !standing.At("degraded").Bool() && standing.At("rules.0.used").Int() == used
				})
			}
			apitest.Eventually(t, "the refusal is in the usage", func() bool { return team.Get("/v1/usage").At("rejected_by.store_unavailable").Int() == 1 })
		})
	}
}

func TestRedisAbsentAtStart(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	b.proxy.Cut()
	api := apitest.Start(t, b.use)
	key := api.SignUp(t).KeyOn(monthly("local"))
	reserved := key.Check(`{"cost": 5, "reserve": true}`).Is(200).Has(`{"degraded": true}`)
	key.Post("/v1/settle", `{"ticket": "`+reserved.Text("ticket")+`", "cost": 3}`).Is(200)
	b.proxy.Restore()
	apitest.Eventually(t, "Redis has the usage", func() bool {
		standing := key.Get("/v1/quota")
		return !standing.At("degraded").Bool() && standing.At("rules.0.used").Int() == 3
	})
}

func TestEachNodeEnforcesItsShare(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	first := apitest.Start(t, apitest.Shared, b.use, apitest.NewClock().Drive)
	team := first.SignUp(t)
	first.Another(t)
	third := first.Another(t)
	team = &apitest.Team{Caller: team.Via(third)}
	rate := team.KeyOn(`{"rules": [{"name": "r", "limit": 10, "period": "1h"}]}`)
	team.PutPlan("quota", monthly("local"))
	quota := team.NewKey(`{"name": "k", "plan": "quota"}`)
	quota.Check(`{"cost": 5}`).Is(200)

	b.proxy.Cut()
	rate.Check(`{"cost": 5}`).Is(429).Has(`{"reason": "rate_limited", "limit": 10, "remaining": 4}`)
	rate.Check(`{"cost": 11}`).Is(429).Has(`{"reason": "cost_exceeds_limit"}`)
	assert.Equal(t, 4, rate.Passes(10, `{}`), "a third of the limit, rounded up")
	assert.Equal(t, 2, quota.Passes(10, `{}`), "a third of the remainder, rounded up")
}

func TestUsageFollowsASettleWhoseReplyWasLost(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	first := apitest.Start(t, apitest.Shared, b.use)
	team := first.SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "tokens", "algorithm": "calendar", "limit": 10000, "period": "month", ` + apitest.AtNoon + `}]}`)
	settlement := `{"ticket": "` + key.Check(`{"cost": 4000, "reserve": true}`).Text("ticket") + `", "cost": 1370}`

	b.proxy.DropReplyTo(binary.LittleEndian.AppendUint64(nil, math.Float64bits(1370-4000)))
	key.Post("/v1/settle", settlement).Fails(503)
	second := first.Another(t)
	key.Via(second).Post("/v1/settle", settlement).Has(`{"settled": false}`)

	awaitUsed(key, "", 1370)
	apitest.Eventually(t, "usage has the real amount", func() bool { return team.Get("/v1/usage").At("cost").Int() == 1370 })
	require.NoError(t, errors.Join(first.Node.Close(), second.Node.Close()))
	team.Via(first.Another(t)).Get("/v1/usage").Has(`{"cost": 1370}`)
}

func TestCleanStopKeepsWhatIsOwedToRedis(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]apitest.Option{"SQLite": apitest.Embedded, "PostgreSQL": apitest.Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startBreakable(t)
			api := apitest.Start(t, database, b.use)
			team := api.SignUp(t)
			key := team.KeyOn(monthly("local"))
			key.Check(`{"cost": 2}`).Is(200)
			b.proxy.Cut()
			key.Check(`{"cost": 5}`).Is(200).Has(`{"degraded": true}`)
			api.Restart(t)
			api.Restart(t)

			b.proxy.Restore()
			if name == "PostgreSQL" {
				api.Another(t) // both find the debt
			}
			awaitUsed(key, "", 7)
			db := api.Database(t)
			apitest.Eventually(t, "the statement has it", func() bool { return team.Via(api).Get("/v1/statements").At("items.0.used").Int() == 7 })
			apitest.Eventually(t, "the debt is deleted", func() bool {
				var debts int64
				require.NoError(t, db.Read(t.Context(), func(db *gorm.DB) error { return db.Table("debts").Count(&debts).Error }))
				return debts == 0
			})
			awaitUsed(key, "", 7)
		})
	}
}

func TestANodeKeepsItsOwnGatesDuringAnOutage(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	key := apitest.Start(t, b.use).SignUp(t).KeyOn(`{"rules": [{"name": "room", "algorithm": "waiting_room", "limit": 1, "match": {"present": ["user"]}},
		{"name": "circuit", "algorithm": "breaker", "period": "1h", "min_calls": 1, "match": {"endpoint": ["pay"]}},
		{"name": "trap", "limit": 1, "period": "1h", "ban": {"for": ["2h"]}, "match": {"endpoint": ["trap"]}}]}`)
	b.proxy.Cut()
	key.Check(`{"user": 1}`).Has(`{"allowed": true, "degraded": true}`)
	key.Check(`{"user": 2}`).Has(`{"position": 1}`)
	key.Post("/v1/leave", `{"user": 1}`).Fails(503)
	key.Check(`{"user": 2}`).Is(200)
	key.Passes(2, `{"endpoint": "trap"}`)
	key.Check(`{"endpoint": "trap"}`).Has(`{"reason": "banned"}`)
	key.Post("/v1/settle", `{"failed": true, "ticket": "`+key.Check(`{"endpoint": "pay"}`).Text("ticket")+`"}`).Is(200)
	key.Check(`{"endpoint": "pay"}`).Has(`{"reason": "circuit_open", "degraded": true}`)
}

func TestADegradedNodeLeavesNothingToClients(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	api := apitest.Start(t, b.use)
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "limit": 1000, "period": "1h", "sync": "leased"}]}`)
	b.proxy.Cut()
	awaitRedis(t, api, false)
	key.Check(`{}`).Is(200).Has(`{"degraded": true, "leasable": null}`)
	key.Check(`{"cost": 2000}`).Is(429).Has(`{"repeat_for_ms": null}`)
	key.Post("/v1/leases", `{"take": [{"check": {}, "checks": 5}]}`).Is(200).Has(`{"leases": [{"checks": 0}]}`)
}
