package limitertest_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

func TestPacingKeepsFractionsOfAMillisecond(t *testing.T) {
	for _, rate := range []int{160, 2000, 80_000} {
		t.Run(strconv.Itoa(rate), func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *lt.Rig) {
				const tick = 20 * time.Millisecond
				rule := algorithm.Rule{Algorithm: algorithm.Bucket, Limit: int64(rate), Period: time.Second, Burst: 1, Borrow: true, MaxWait: tick}
				started := 0
				for now := time.Duration(0); now < time.Second; now += tick {
					r.At(now)
					for _, verdict := range r.TakeAtOnce(rule, rate/50+5) {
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
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		passed := 0
		for range 100 {
			passed += len(r.TakeAtOnce(lt.BucketOf(3, time.Second), 1))
			r.Advance(100 * time.Millisecond)
		}
		assert.Equal(t, 32, passed)
	})
}

func TestBucketWithALifeUnderASecond(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		assert.Len(t, r.TakeAtOnce(algorithm.Rule{Algorithm: algorithm.Bucket, Limit: 3, Period: time.Second, Burst: 1}, 10), 1)
	})
}

func TestBucketIsWholeNoLaterAfterACut(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		r.Take(lt.BucketOf(1000, time.Minute), 500)
		cut := lt.BucketOf(1, time.Minute)
		assert.Equal(t, limiter.Verdict{Used: 500, Reset: 30 * time.Second, Delay: 30 * time.Second}, r.Take(cut, 1))
		r.At(30 * time.Second)
		assert.True(t, r.Take(cut, 1).Allowed)
	})
}

func TestWindowsFreeAChargeAtTheirOwnEdge(t *testing.T) {
	for name, c := range map[string]struct {
		rule algorithm.Rule
		edge time.Duration
	}{
		"fixed: the period's end":        {lt.WindowOf(1, time.Minute), time.Minute},
		"sliding: when its cell leaves":  {algorithm.Rule{Algorithm: algorithm.SlidingWindow, Limit: 1, Period: time.Minute, Cells: 6}, 80 * time.Second},
		"sliding: cells of uneven size":  {algorithm.Rule{Algorithm: algorithm.SlidingWindow, Limit: 1, Period: time.Minute, Cells: 7}, 77_142_858 * time.Microsecond},
		"log: a period after the charge": {algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 1, Period: time.Minute}, 85 * time.Second},
		"calendar: local midnight": {
			algorithm.Rule{Algorithm: algorithm.CalendarWindow, Limit: 1, Calendar: algorithm.Calendar{Cycle: algorithm.Day, Zone: "Asia/Shanghai"}}, 16 * time.Hour,
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *lt.Rig) {
				r.At(25 * time.Second)
				assert.Equal(t, limiter.Verdict{Allowed: true, Used: 1, Reset: c.edge - 25*time.Second}, r.Take(c.rule, 1))
				r.At(c.edge - time.Microsecond)
				assert.Equal(t, limiter.Verdict{Used: 1, Reset: time.Microsecond, Delay: time.Microsecond}, r.Take(c.rule, 1))
				r.At(c.edge)
				assert.True(t, r.Take(c.rule, 1).Allowed)
			})
		})
	}
}

// Lua reads a log in pages, and random histories are too short to fill one.
func TestLongSlidingLog(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 200, Period: time.Second}
		held := make([]lt.Reservation, rule.Limit)
		for i := range held {
			r.At(time.Duration(i) * time.Millisecond)
			held[i] = r.Reserve(rule, 1)
		}
		for cost := range rule.Limit {
			require.Equal(t, time.Duration(801+cost)*time.Millisecond, r.Peek(rule, cost+1).Delay)
		}
		r.Settle(held[170], 0)
		r.At(time.Second + 149*time.Millisecond)
		assert.EqualValues(t, 49, r.Peek(rule, 1).Used)
	})
}

func TestWarmUpFollowsGuavasCurve(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WarmUpOf(10, 4*time.Second, time.Minute)
		queue := r.TakeAtOnce(rule, 50)
		for i := 1; i < len(queue); i++ {
			gap := max(305*time.Millisecond-time.Duration(i)*10*time.Millisecond, 100*time.Millisecond)
			require.Equal(t, gap, queue[i].Delay-queue[i-1].Delay, "gap %d", i)
		}
		r.Advance(queue[49].Reset + rule.Warmup)
		assert.Equal(t, 295*time.Millisecond, r.Take(rule, 1).Reset, "idle for the warm-up, it is cold again")
	})
}

func TestWarmUpEnds(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WarmUpOf(10, 500*time.Millisecond, 300*time.Millisecond)
		for i := range 100 {
			if verdict := r.Take(rule, 1); i >= 50 {
				require.True(t, verdict.Allowed)
				require.Zero(t, verdict.Delay)
			}
			r.Advance(120 * time.Millisecond)
		}
	})
}

func TestWarmUpEndsForCallersWhoDoNotWait(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		const gap = 120 * time.Millisecond
		for _, cost := range []int64{1, 10} {
			rule := lt.WarmUpOf(10*cost, 500*time.Millisecond, 0)
			passes := func(tries int) (passed int) {
				for range tries {
					if r.Take(rule, cost).Allowed {
						passed++
					}
					r.Advance(gap)
				}
				return passed
			}
			assert.Equal(t, 4, passes(7), "while it warms")
			assert.Equal(t, 20, passes(20), "once it is warm")
			r.Advance(rule.Warmup + gap)
			assert.Equal(t, 260*time.Millisecond, r.Take(rule, cost).Reset, "left alone, it is cold again")
			r.Advance(time.Minute)
		}
	})
}

func TestThinTrafficLeavesWarmUpCold(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WarmUpOf(10, 4*time.Second, 0)
		for range 20 {
			require.Equal(t, 295*time.Millisecond, r.Take(rule, 1).Reset)
			r.Advance(time.Second)
		}
	})
}

func TestWarmUpAddsUpChargesOfUnderANanosecond(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WarmUpOf(algorithm.MaxAmount, time.Second, 0)
		assert.InDelta(t, 333, len(r.TakeAtOnce(rule, 1000)), 1, "3 ps each when cold, and 1 ns is forgiven")
	})
}

func TestLongLogGivesExactRetryTimesFromEitherEnd(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		const charges = 700
		rule := lt.EveryAlgorithm(charges)["sliding log"]
		for range charges {
			r.Take(rule, 1)
			r.Advance(time.Second)
		}
		for _, cost := range []int64{1, 17, 350, 351, 443, 444, charges} {
			assert.Equal(t, lt.Day-time.Duration(charges+1-cost)*time.Second, r.Peek(rule, cost).Delay, "cost %d", cost)
		}
		assert.Equal(t, lt.Day-5*time.Second, r.Peek(lt.WithLimit(rule, 5), 1).Delay, "after a cut")
	})
}

func TestNewZoneStartsWithTheNextCycle(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := algorithm.Rule{Algorithm: algorithm.CalendarWindow, Limit: 5, Calendar: algorithm.Calendar{Cycle: algorithm.Day}}
		r.Take(rule, 1)
		rule.Calendar.Zone = "Asia/Shanghai"
		assert.Equal(t, limiter.Verdict{Allowed: true, Used: 2, Reset: lt.Day}, r.Take(rule, 1))
		r.At(lt.Day)
		assert.Equal(t, limiter.Verdict{Allowed: true, Used: 1, Reset: 16 * time.Hour}, r.Take(rule, 1))
	})
}
