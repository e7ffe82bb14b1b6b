package limitertest_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// BenchmarkWaitingRoom has visitors from all over a queue ask again.
func BenchmarkWaitingRoom(b *testing.B) {
	shared, err := redisstore.New(redisstore.Config{Config: redisconn.Config{URL: testserver.RedisURL(b), Mode: "single", Timeout: 10 * time.Second}})
	require.NoError(b, err)
	shared.Start()
	b.Cleanup(func() { _ = shared.Close() })
	rule := algorithm.Rule{Algorithm: algorithm.WaitingRoom, TTL: time.Hour, Gate: &algorithm.Gate{MaxQueue: algorithm.MaxQueue}}
	for name, store := range map[string]limiter.Store{"embedded": memstore.New(memstore.Config{}), "Redis": shared} {
		for _, waiting := range []int{100, 100_000} {
			b.Run(fmt.Sprint(name, "/", waiting), func(b *testing.B) {
				owner, checks := lt.FreshOwner(), make([]*limiter.Check, waiting)
				visit := func(i int) *limiter.Check {
					return &limiter.Check{Owner: owner, Claims: []limiter.Claim{{Counter: owner.ID("room"), Other: owner.ID(strconv.Itoa(i)), Rule: rule, Cost: 1}}}
				}
				for i := range checks {
					checks[i] = visit(i)
				}
				for some := range slices.Chunk(checks, 100) {
					store.Decide(b.Context(), some...)
				}
				require.EqualValues(b, waiting, checks[waiting-1].Result.Verdicts[0].Detail.Visit().Waiting)
				for i := 0; b.Loop(); i++ {
					store.Decide(b.Context(), visit(i*7919%waiting))
				}
			})
		}
	}
}
