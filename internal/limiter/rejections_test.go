package limiter

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// tieredRig also returns a count of the node's calls to Redis.
func tieredRig(t *testing.T) (*rig, *int) {
	calls := 0
	return newRig(t, func(now func() time.Time) Store {
		node := openTiered(t, testserver.RedisURL(t), now)
		node.shared.batcher.send = func(jobs []*job) error {
			calls++
			return node.shared.send(jobs)
		}
		return node
	}), &calls
}

func TestFloodOfRejectionsSparesRedis(t *testing.T) {
	r, calls := tieredRig(t)
	rule := windowOf(1, time.Minute)
	r.takeAtOnce(rule, 2)
	for range 100 {
		r.advance(milli)
		left := start.Add(time.Minute).Sub(r.Now())
		require.Equal(t, Verdict{Used: 1, Reset: left, Delay: left}, r.take(rule, 1))
	}
	assert.Equal(t, 1, *calls)
	r.at(rejectionLife)
	r.take(rule, 1)
	assert.Equal(t, 2, *calls)
}

func TestKnownRejectionEndsAtItsRetryTime(t *testing.T) {
	r, _ := tieredRig(t)
	rule := bucketOf(1, 100*milli)
	r.takeAtOnce(rule, 2)
	r.at(100*milli - micro)
	assert.Equal(t, micro, r.take(rule, 1).Delay)
	r.at(100 * milli)
	assert.True(t, r.take(rule, 1).Allowed)
}

func TestKnownRejectionHidesNothingThatWouldPass(t *testing.T) {
	rule := windowOf(10, time.Minute)
	for name, passes := range map[string]func(r *rig, held reservation) bool{
		"a lower cost":   func(r *rig, _ reservation) bool { return r.take(rule, 2).Allowed },
		"a raised limit": func(r *rig, _ reservation) bool { return r.take(withLimit(rule, 20), 5).Allowed },
		"a refund":       func(r *rig, held reservation) bool { return r.settle(held, 5) && r.take(rule, 5).Allowed },
		"a reset": func(r *rig, held reservation) bool {
			return r.store.Reset(r.t.Context(), r.scope, []ID{held.claim.Counter}) == nil && r.take(rule, 5).Allowed
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := tieredRig(t)
			held := r.reserve(rule, 8)
			require.False(t, r.take(rule, 5).Allowed)
			assert.True(t, passes(r, held))
		})
	}
}

func TestSomeRejectionsAlwaysGoToRedis(t *testing.T) {
	r, calls := tieredRig(t)
	once, dryRun := r.check(r.claim(windowOf(0, day), 1)), r.check(r.claim(windowOf(0, day), 1))
	once.Once, dryRun.DryRun = &Once{ID: r.scope.ID("once"), TTL: time.Minute}, true
	for _, check := range []*Check{once, dryRun, r.check(r.claim(slotsOf(0, day), 1))} {
		*calls = 0
		require.False(t, r.decide(check).Allowed)
		r.decide(check)
		assert.Equal(t, 2, *calls)
	}
}

func rejectedCheck(scope Scope, subject int) *Check {
	claims := []Claim{{Counter: scope.ID(strconv.Itoa(subject)), Rule: windowOf(0, day), Cost: 1}}
	return &Check{Scope: scope, Claims: claims, Result: Result{Verdicts: []Verdict{{Never: true}}}}
}

func TestRejectionThatCrossedARefundIsNotRepeated(t *testing.T) {
	known, check := newRejections(time.Now), rejectedCheck(freshScope(), 0)
	defer known.cache.StopAllGoroutines()
	epoch := known.epoch(check.Scope)
	known.forget(check.Scope)
	known.remember(check, epoch, start, start)
	assert.False(t, known.repeat(check, start))
}

func TestKnownRejectionsAreCapped(t *testing.T) {
	known, scope := newRejections((&testClock{}).Now), freshScope()
	defer known.cache.StopAllGoroutines()
	for subject := range maxRejectedClaims / 50 {
		check := rejectedCheck(scope, subject)
		check.Claims = append(check.Claims, make([]Claim, 63)...)
		known.remember(check, 0, start, start)
	}
	known.cache.CleanUp()
	assert.InDelta(t, maxRejectedClaims-64, known.cache.WeightedSize(), 64)
}
