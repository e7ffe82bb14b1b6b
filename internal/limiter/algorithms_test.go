package limiter

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPacingKeepsFractionsOfAMillisecond(t *testing.T) {
	for _, rate := range []int{160, 2000, 80_000} {
		t.Run(strconv.Itoa(rate), func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *rig) {
				const tick = 20 * milli
				rule := Rule{Algorithm: Bucket, Limit: int64(rate), Period: time.Second, Burst: 1, Borrow: true, MaxWait: tick}
				started := 0
				for now := time.Duration(0); now < time.Second; now += tick {
					r.at(now)
					for _, verdict := range r.takeAtOnce(rule, rate/50+5) {
						if now+verdict.Delay < time.Second {
							started++
						}
					}
				}
				assert.Equal(t, rate, started)
			})
		})
	}
}

func TestBucketStateOutlivesSteadyTraffic(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		passed := 0
		for range 100 {
			passed += len(r.takeAtOnce(bucketOf(3, time.Second), 1))
			r.advance(100 * milli)
		}
		assert.Equal(t, 32, passed)
	})
}

func TestBucketWithALifeUnderASecond(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		assert.Len(t, r.takeAtOnce(Rule{Algorithm: Bucket, Limit: 3, Period: time.Second, Burst: 1}, 10), 1)
	})
}

func TestBucketIsWholeNoLaterAfterACut(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.take(bucketOf(1000, time.Minute), 500)
		cut := bucketOf(1, time.Minute)
		assert.Equal(t, Verdict{Used: 500, Reset: 30 * time.Second, Delay: 30 * time.Second}, r.take(cut, 1))
		r.at(30 * time.Second)
		assert.True(t, r.take(cut, 1).Allowed)
	})
}

func TestWindowsFreeAChargeAtTheirOwnEdge(t *testing.T) {
	for name, c := range map[string]struct {
		rule Rule
		edge time.Duration
	}{
		"fixed: the period's end":        {windowOf(1, time.Minute), time.Minute},
		"sliding: when its cell leaves":  {Rule{Algorithm: SlidingWindow, Limit: 1, Period: time.Minute, Cells: 6}, 80 * time.Second},
		"sliding: cells of uneven size":  {Rule{Algorithm: SlidingWindow, Limit: 1, Period: time.Minute, Cells: 7}, 77_142_858 * micro},
		"log: a period after the charge": {Rule{Algorithm: SlidingLog, Limit: 1, Period: time.Minute}, 85 * time.Second},
		"calendar: local midnight": {
			Rule{Algorithm: CalendarWindow, Limit: 1, Calendar: Calendar{Cycle: Day, Zone: "Asia/Shanghai"}}, 16 * time.Hour,
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *rig) {
				r.at(25 * time.Second)
				assert.Equal(t, Verdict{Allowed: true, Used: 1, Reset: c.edge - 25*time.Second}, r.take(c.rule, 1))
				r.at(c.edge - micro)
				assert.Equal(t, Verdict{Used: 1, Reset: micro, Delay: micro}, r.take(c.rule, 1))
				r.at(c.edge)
				assert.True(t, r.take(c.rule, 1).Allowed)
			})
		})
	}
}

// Lua reads a log in pages, and random histories are too short to fill one.
func TestLongSlidingLog(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := Rule{Algorithm: SlidingLog, Limit: 200, Period: time.Second}
		held := make([]reservation, rule.Limit)
		for i := range held {
			r.at(time.Duration(i) * milli)
			held[i] = r.reserve(rule, 1)
		}
		for cost := range rule.Limit {
			require.Equal(t, time.Duration(801+cost)*milli, r.peek(rule, cost+1).Delay)
		}
		r.settle(held[170], 0)
		r.at(time.Second + 149*milli)
		assert.EqualValues(t, 49, r.peek(rule, 1).Used)
	})
}

func warmUpOf(limit int64, warmup, maxWait time.Duration) Rule {
	return Rule{Algorithm: WarmUp, Limit: limit, Period: time.Second, Warmup: warmup, MaxWait: maxWait}
}

func TestWarmUpFollowsGuavasCurve(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := warmUpOf(10, 4*time.Second, time.Minute)
		queue := r.takeAtOnce(rule, 50)
		for i := 1; i < len(queue); i++ {
			gap := max(305*milli-time.Duration(i)*10*milli, 100*milli)
			require.Equal(t, gap, queue[i].Delay-queue[i-1].Delay, "gap %d", i)
		}
		r.advance(queue[49].Reset + rule.Warmup)
		assert.Equal(t, 295*milli, r.take(rule, 1).Reset, "idle for the warm-up, it is cold again")
	})
}

func TestWarmUpEnds(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := warmUpOf(10, 500*milli, 300*milli)
		for i := range 100 {
			if verdict := r.take(rule, 1); i >= 50 {
				require.True(t, verdict.Allowed)
				require.Zero(t, verdict.Delay)
			}
			r.advance(120 * milli)
		}
	})
}

func TestWarmUpAddsUpChargesOfUnderANanosecond(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := warmUpOf(MaxAmount, time.Second, 0)
		assert.InDelta(t, 333, len(r.takeAtOnce(rule, 1000)), 1, "3 ps each when cold, and 1 ns is forgiven")
	})
}

func TestLongLogGivesExactRetryTimesFromEitherEnd(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		const charges = 700
		rule := everyAlgorithm(charges)["sliding log"]
		for range charges {
			r.take(rule, 1)
			r.advance(time.Second)
		}
		for _, cost := range []int64{1, 17, 350, 351, 443, 444, charges} {
			assert.Equal(t, day-time.Duration(charges+1-cost)*time.Second, r.peek(rule, cost).Delay, "cost %d", cost)
		}
		assert.Equal(t, day-5*time.Second, r.peek(withLimit(rule, 5), 1).Delay, "after a cut")
	})
}
