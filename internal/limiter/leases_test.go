package limiter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// leasing is a node whose rounds of upkeep the test makes itself.
type leasing struct {
	*rig
	tiered *Tiered
}

func newLeasing(t *testing.T) leasing {
	r := newRig(t, func(now func() time.Time) Store { return NewTiered(openRedis(t, testserver.RedisURL(t), now)) })
	return leasing{r, r.store.(*Tiered)}
}

func leased(rule Rule) Rule {
	rule.Leased = true
	return rule
}

func (l leasing) round() { l.tiered.leases.round(l.t.Context()) }

// heat uses ten of a counter, and so has a slice of sixty leased, if there is room for one.
func (l leasing) heat(rule Rule) {
	require.Len(l.t, l.takeAtOnce(rule, 10), 10)
	l.round()
}

func (l leasing) debited(rule Rule) int64 { return l.peek(rule, 1).Used }

func TestLeaseIsDebitedFirstAndItsRestReturned(t *testing.T) {
	for _, name := range []string{"bucket", "fixed window", "calendar"} {
		l, rule := newLeasing(t), leased(everyAlgorithm(1000)[name])
		l.heat(rule)
		assert.EqualValues(t, 70, l.debited(rule), name)

		before := l.tiered.Stats().Operations
		l.take(rule, 1)
		assert.EqualValues(t, 15, l.take(rule, 4).Used, name)
		assert.Equal(t, before, l.tiered.Stats().Operations, name)

		for range time.Second/leaseRound - 1 {
			l.round()
		}
		assert.EqualValues(t, 15, l.debited(rule), name)
	}
}

func TestRejectionByAnExactRuleSpendsNoLease(t *testing.T) {
	l, rule, exact := newLeasing(t), leased(windowOf(1000, day)), windowOf(1, time.Hour)
	l.heat(rule)
	mixed := func() Result { return l.decide(l.check(l.claim(exact, 1), l.claim(rule, 5))) }
	assert.True(t, mixed().Allowed)
	rejected := mixed()
	assert.False(t, rejected.Allowed)
	assert.Equal(t, []int64{1, 15}, []int64{rejected.Verdicts[0].Used, rejected.Verdicts[1].Used})
	l.tiered.leases.returnAll(t.Context())
	assert.EqualValues(t, 15, l.debited(rule))
}

func TestSlicesShrinkNearTheLimit(t *testing.T) {
	for limit, debited := range map[int64]int64{50: 20, 17: 10} {
		l, rule := newLeasing(t), leased(windowOf(limit, day))
		l.heat(rule)
		assert.Equal(t, debited, l.debited(rule))
	}
}

func TestNodesHoldATenthOfABurst(t *testing.T) {
	l, rule := newLeasing(t), leased(bucketOf(600, day))
	l.tiered.census.count.Store(3)
	l.heat(rule)
	l.round()
	assert.EqualValues(t, 10+600/10/3, l.debited(rule))
}

func TestLeaseEndsWithItsWindowAnEditOrAReset(t *testing.T) {
	rule := leased(windowOf(1000, 500*milli))
	l := newLeasing(t)
	l.heat(rule)
	assert.False(t, l.take(withLimit(rule, 5), 1).Allowed, "after a cut")

	l.advance(500 * milli)
	assert.Len(t, l.takeAtOnce(rule, 1100), 1000, "in the next window")

	l = newLeasing(t)
	l.heat(rule)
	require.NoError(t, l.store.Reset(t.Context(), l.scope, []ID{l.claim(rule, 1).Counter}))
	assert.Len(t, l.takeAtOnce(rule, 1100), 1000, "after a reset")
}

func TestColdCountersAreNeitherLeasedNorKept(t *testing.T) {
	l, rule := newLeasing(t), leased(windowOf(1000, day))
	l.take(rule, 1)
	l.round()
	assert.EqualValues(t, 1, l.debited(rule))
	assert.Empty(t, l.tiered.leases.stripes[l.claim(rule, 1).Counter[0]].counters)
}

func TestRestOfALeaseIsReturnedAfterABlip(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	r := newRig(t, func(now func() time.Time) Store { return NewTiered(openRedis(t, "redis://"+proxy.Addr(), now)) })
	l, rule := leasing{r, r.store.(*Tiered)}, leased(dailyQuota)
	rule.Limit = 1000
	l.heat(rule)
	proxy.Cut()
	l.tiered.leases.returnAll(t.Context())
	proxy.Restore()
	require.Eventually(t, func() bool { l.tiered.shared.probe(); return l.tiered.Healthy() }, patience, poll)
	require.EqualValues(t, 70, l.debited(rule))
	l.round()
	assert.EqualValues(t, 10, l.debited(rule))
}
