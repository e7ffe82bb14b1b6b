package limiter

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// BenchmarkScript is for tuning the Lua: calls of 32 checks with three buckets each, on 100,000 users.
// It reports the quickest call, which other work on the machine disturbs the least.
func BenchmarkScript(b *testing.B) {
	const users, perCall = 100_000, 32
	store, err := newRedis(RedisConfig{URL: testserver.StartRedis(b).URL(), Timeout: time.Minute})
	require.NoError(b, err)
	defer store.Close()
	scope, rule := NewScope("tenant", "owner"), Rule{Algorithm: Bucket, Limit: 12, Period: time.Hour, Burst: 5_000_000}
	call := func(next func() int) time.Duration {
		checks := make([]*Check, perCall)
		for i := range checks {
			user := next()
			checks[i] = &Check{Scope: scope, Claims: []Claim{
				{Counter: scope.ID("user", strconv.Itoa(user)), Rule: rule, Cost: 1},
				{Counter: scope.ID("ip", strconv.Itoa(user)), Rule: rule, Cost: 1},
				{Counter: scope.ID("endpoint", strconv.Itoa(user%50)), Rule: rule, Cost: 1},
			}}
		}
		start := time.Now()
		require.NoError(b, store.Decide(b.Context(), checks...))
		return time.Since(start)
	}
	for user := 0; user < users; {
		call(func() int { user++; return user })
	}
	random, quickest := rand.New(rand.NewPCG(1, 2)), time.Hour
	for b.Loop() {
		quickest = min(quickest, call(func() int { return random.IntN(users) }))
	}
	b.ReportMetric(float64(quickest.Nanoseconds())/perCall, "quickest-ns/check")
}
