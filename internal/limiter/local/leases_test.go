package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// leasing is a node whose rounds of upkeep the test makes itself.
type leasing struct {
	*lt.Rig
	leases *Leases
	shared *redisstore.Store
}

func newLeasing(t *testing.T) leasing { return leasingOn(t, testserver.RedisURL(t)) }

func leasingOn(t *testing.T, url string) (l leasing) {
	l.Rig = lt.NewRig(t, func(now func() time.Time) limiter.Store {
		l.shared = openRedis(t, url, now)
		l.leases = NewLeases(l.shared, oneNode, now)
		return l.leases
	})
	return l
}

func leased(rule algorithm.Rule) algorithm.Rule {
	rule.Leased = true
	return rule
}

func (l leasing) round() { l.leases.round(l.T.Context()) }

// heat uses ten of a counter, and so has a lease of sixty, if there is room for one.
func (l leasing) heat(rule algorithm.Rule) {
	require.Len(l.T, l.TakeAtOnce(rule, 10), 10)
	l.round()
}

func (l leasing) debited(rule algorithm.Rule) int64 { return l.Peek(rule, 1).Used }

func TestLeaseIsDebitedFirstAndItsRestReturned(t *testing.T) {
	for _, name := range []string{"bucket", "fixed window", "calendar"} {
		l, rule := newLeasing(t), leased(lt.EveryAlgorithm(1000)[name])
		l.heat(rule)
		assert.EqualValues(t, 70, l.debited(rule), name)

		before := l.leases.Stats().Operations
		l.Take(rule, 1)
		assert.EqualValues(t, 15, l.Take(rule, 4).Used, name)
		assert.Equal(t, before, l.leases.Stats().Operations, name)

		for range time.Second/leaseRound - 1 {
			l.round()
		}
		assert.EqualValues(t, 15, l.debited(rule), name)
	}
}

func TestRejectionByAnExactRuleSpendsNoLease(t *testing.T) {
	l, rule, exact := newLeasing(t), leased(lt.WindowOf(1000, lt.Day)), lt.WindowOf(1, time.Hour)
	l.heat(rule)
	mixed := func() limiter.Result { return l.Decide(l.Check(l.Claim(exact, 1), l.Claim(rule, 5))) }
	assert.True(t, mixed().Allowed)
	rejected := mixed()
	assert.False(t, rejected.Allowed)
	assert.Equal(t, []int64{1, 15}, []int64{rejected.Verdicts[0].Used, rejected.Verdicts[1].Used})
	l.leases.returnAll(t.Context())
	assert.EqualValues(t, 15, l.debited(rule))
}

func TestLeasesShrinkNearTheLimit(t *testing.T) {
	for limit, debited := range map[int64]int64{50: 20, 17: 10} {
		l, rule := newLeasing(t), leased(lt.WindowOf(limit, lt.Day))
		l.heat(rule)
		assert.Equal(t, debited, l.debited(rule))
	}
}

func TestNodesHoldATenthOfABurst(t *testing.T) {
	l, rule := newLeasing(t), leased(lt.BucketOf(600, lt.Day))
	l.leases.nodes = func() int64 { return 3 }
	l.heat(rule)
	l.round()
	assert.EqualValues(t, 10+600/10/3, l.debited(rule))
}

func TestLeaseEndsWithItsWindowAnEditOrAReset(t *testing.T) {
	rule := leased(lt.WindowOf(1000, 500*time.Millisecond))
	l := newLeasing(t)
	l.heat(rule)
	assert.False(t, l.Take(lt.WithLimit(rule, 5), 1).Allowed, "after a cut")

	l.Advance(500 * time.Millisecond)
	assert.Len(t, l.TakeAtOnce(rule, 1100), 1000, "in the next window")

	l = newLeasing(t)
	l.heat(rule)
	require.NoError(t, l.Store.Reset(t.Context(), l.Owner, []limiter.Claim{l.Claim(rule, 1)}))
	assert.Len(t, l.TakeAtOnce(rule, 1100), 1000, "after a reset")
}

func TestColdCountersAreNeitherLeasedNorKept(t *testing.T) {
	l, rule := newLeasing(t), leased(lt.WindowOf(1000, lt.Day))
	l.Take(rule, 1)
	l.round()
	assert.EqualValues(t, 1, l.debited(rule))
	assert.Empty(t, l.leases.stripes[l.Claim(rule, 1).Counter[0]].counters)
}

func TestRestOfALeaseIsReturnedAfterABlip(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	l, rule := leasingOn(t, "redis://"+proxy.Addr()), leased(lt.DailyQuota)
	rule.Limit = 1000
	l.heat(rule)
	proxy.Cut()
	l.leases.returnAll(t.Context())
	proxy.Restore()
	require.Eventually(t, func() bool { l.shared.Probe(); return l.leases.Healthy() }, lt.Patience, lt.Poll)
	require.EqualValues(t, 70, l.debited(rule))
	l.round()
	assert.EqualValues(t, 10, l.debited(rule))
}
