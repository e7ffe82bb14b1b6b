package local

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

// rejectionsRig also returns a count of the calls to the wrapped store.
func rejectionsRig(t *testing.T) (*lt.Rig, *int) {
	var behind *inProcess
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store {
		behind = newInProcess(now)
		return NewRejections(behind, now)
	})
	t.Cleanup(func() { _ = r.Store.Close() })
	return r, &behind.calls
}

func TestFloodOfRejectionsSparesRedis(t *testing.T) {
	r, calls := rejectionsRig(t)
	rule := lt.WindowOf(1, time.Minute)
	r.TakeAtOnce(rule, 2)
	for range 100 {
		r.Advance(time.Millisecond)
		left := lt.Start.Add(time.Minute).Sub(r.Now())
		require.Equal(t, limiter.Verdict{Used: 1, Reset: left, Delay: left}, r.Take(rule, 1))
	}
	assert.Equal(t, 1, *calls)
	r.At(rejectionLife)
	r.Take(rule, 1)
	assert.Equal(t, 2, *calls)
}

func TestKnownRejectionEndsAtItsRetryTime(t *testing.T) {
	r, _ := rejectionsRig(t)
	rule := lt.BucketOf(1, 100*time.Millisecond)
	r.TakeAtOnce(rule, 2)
	r.At(100*time.Millisecond - time.Microsecond)
	assert.Equal(t, time.Microsecond, r.Take(rule, 1).Delay)
	r.At(100 * time.Millisecond)
	assert.True(t, r.Take(rule, 1).Allowed)
}

func TestKnownRejectionHidesNothingThatWouldPass(t *testing.T) {
	rule := lt.WindowOf(10, time.Minute)
	for name, passes := range map[string]func(r *lt.Rig, held lt.Reservation) bool{
		"a lower cost":   func(r *lt.Rig, _ lt.Reservation) bool { return r.Take(rule, 2).Allowed },
		"a raised limit": func(r *lt.Rig, _ lt.Reservation) bool { return r.Take(lt.WithLimit(rule, 20), 5).Allowed },
		"a refund":       func(r *lt.Rig, held lt.Reservation) bool { return r.Settle(held, 5) && r.Take(rule, 5).Allowed },
		"a reset": func(r *lt.Rig, held lt.Reservation) bool {
			return r.Store.Reset(r.T.Context(), r.Owner, []limiter.Claim{held.Claim}) == nil && r.Take(rule, 5).Allowed
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := rejectionsRig(t)
			held := r.Reserve(rule, 8)
			require.False(t, r.Take(rule, 5).Allowed)
			assert.True(t, passes(r, held))
		})
	}
}

func TestSomeRejectionsAlwaysGoToRedis(t *testing.T) {
	r, calls := rejectionsRig(t)
	once, dryRun := r.Check(r.Claim(lt.WindowOf(0, lt.Day), 1)), r.Check(r.Claim(lt.WindowOf(0, lt.Day), 1))
	once.Idempotency, dryRun.DryRun = &limiter.Idempotency{ID: r.Owner.ID("once"), TTL: time.Minute}, true
	for _, check := range []*limiter.Check{once, dryRun, r.Check(r.Claim(lt.SlotsOf(0, lt.Day), 1))} {
		*calls = 0
		require.False(t, r.Decide(check).Allowed)
		r.Decide(check)
		assert.Equal(t, 2, *calls)
	}
}

func TestRejectionThatCrossedARefundIsNotRepeated(t *testing.T) {
	r, _ := rejectionsRig(t)
	rule := lt.WindowOf(1, lt.Day)
	held, behind := r.Reserve(rule, 1), r.Store.(*Rejections).Store.(*inProcess)
	behind.during = func() { r.Settle(held, 0) }
	require.False(t, r.Take(rule, 1).Allowed)
	assert.True(t, r.Take(rule, 1).Allowed)
}

func TestOneOwnersRefundEndsAnothersRejectionByASharedCounter(t *testing.T) {
	r, _ := rejectionsRig(t)
	held := r.Reserve(lt.WindowOf(1, lt.Day), 1)
	others := &limiter.Check{Owner: lt.FreshOwner(), Claims: []limiter.Claim{held.Claim}}
	require.False(t, r.Decide(others).Allowed)
	r.Settle(held, 0)
	assert.True(t, r.Decide(others).Allowed)
}

func TestKnownRejectionsAreCapped(t *testing.T) {
	r, _ := rejectionsRig(t)
	known := r.Store.(*Rejections)
	for subject := range maxRejectedClaims / 50 {
		claims := append(make([]limiter.Claim, 63), limiter.Claim{Counter: r.Owner.ID(strconv.Itoa(subject))})
		known.remember(r.Check(claims...), 0, lt.Start)
	}
	known.cache.CleanUp()
	assert.InDelta(t, maxRejectedClaims-64, known.cache.WeightedSize(), 64)
}
