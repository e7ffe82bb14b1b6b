package limitertest_test

import (
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

// idealBucket is the textbook token bucket in exact fractions. It shares no arithmetic with the stores.
type idealBucket struct {
	rule    algorithm.Rule
	balance *big.Rat
}

func rational(n int64) *big.Rat { return big.NewRat(n, 1) }

func ceiling(x *big.Rat) *big.Int {
	floorOfNegative := new(big.Int).Div(new(big.Int).Neg(x.Num()), x.Denom())
	return floorOfNegative.Neg(floorOfNegative)
}

func (b *idealBucket) perMicrosecond() *big.Rat {
	return big.NewRat(b.rule.Limit, b.rule.Period.Microseconds())
}

func (b *idealBucket) wait(pause time.Duration) {
	b.balance.Add(b.balance, new(big.Rat).Mul(b.perMicrosecond(), rational(pause.Microseconds())))
	if full := rational(b.rule.Burst); b.balance.Cmp(full) > 0 {
		b.balance = full
	}
}

func (b *idealBucket) shortOf(tokens int64) *big.Rat {
	return new(big.Rat).Sub(rational(tokens), b.balance)
}

// timeUntil stops at a century, as the stores' reports do.
func (b *idealBucket) timeUntil(tokens int64) time.Duration {
	micros := ceiling(new(big.Rat).Quo(b.shortOf(tokens), b.perMicrosecond()))
	if !micros.IsInt64() && micros.Sign() > 0 {
		return lt.Microseconds(algorithm.Forever)
	}
	if micros.Sign() < 0 {
		return 0
	}
	return lt.Microseconds(min(micros.Int64(), algorithm.Forever))
}

func (b *idealBucket) canEverPass(need int64) bool {
	largest := rational(b.rule.Burst)
	if b.rule.Borrow {
		largest.Add(largest, new(big.Rat).Mul(b.perMicrosecond(), rational(max(b.rule.Period, lt.Day).Microseconds())))
	}
	return rational(need).Cmp(largest) <= 0
}

func (b *idealBucket) take(cost int64) (verdict limiter.Verdict) {
	need := max(cost, 1)
	delay := b.timeUntil(need)
	if b.rule.Borrow {
		delay = b.timeUntil(1)
	}
	switch {
	case !b.canEverPass(need):
		verdict.Never = true
	case delay > b.rule.MaxWait:
		verdict.Delay = delay - b.rule.MaxWait
	default:
		verdict.Allowed, verdict.Delay = true, delay
		b.balance.Sub(b.balance, rational(cost))
	}
	verdict.Used, verdict.Reset = ceiling(b.shortOf(b.rule.Burst)).Int64(), b.timeUntil(b.rule.Burst)
	return verdict
}

// restart gives a property's next case a scope and a starting time of its own.
func restart(r *lt.Rig, t *rapid.T) {
	r.Owner = lt.FreshOwner()
	r.At(lt.Microseconds(rapid.Int64Range(0, 400*lt.Day.Microseconds()).Draw(t, "start")))
}

func TestBucketEqualsExactFractions(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rapid.Check(t, func(t *rapid.T) {
			restart(r, t)
			rule := lt.DrawEdit(t, algorithm.Rule{Algorithm: algorithm.Bucket, Period: lt.DrawSpan(t, "period")})
			ideal := &idealBucket{rule, rational(rule.Burst)}
			for range 10 {
				cost := lt.DrawCost(t, rule)
				want := ideal.take(cost)
				require.Equal(t, want, r.Take(rule, cost))
				if want.Reset == lt.Microseconds(algorithm.Forever) {
					return // a counter is forgotten after a century, and the ideal one is not
				}
				pause := lt.Pick(t, "next", lt.DrawPause(t, rule), min(want.Delay, algorithm.MaxPeriod))
				r.Advance(pause)
				ideal.wait(pause)
			}
		})
	})
}

func TestRetryTimeIsExact(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		retries := 0
		rapid.Check(t, func(t *rapid.T) {
			restart(r, t)
			rule := lt.DrawRule(t)
			for range 8 {
				cost := lt.DrawCost(t, rule)
				if verdict := r.Take(rule, cost); !verdict.Allowed && !verdict.Never && verdict.Delay <= algorithm.MaxPeriod {
					retries++
					r.Advance(verdict.Delay - time.Microsecond)
					require.False(t, r.Take(rule, cost).Allowed, "passed before the retry time")
					r.Advance(time.Microsecond)
					require.True(t, r.Take(rule, cost).Allowed, "rejected at the retry time")
				}
				r.Advance(lt.Pick(t, "next", 0, lt.DrawPause(t, rule)))
				rule = lt.Pick(t, "next rule", rule, rule, rule, lt.DrawEdit(t, rule))
			}
		})
		require.Positive(t, retries)
	})
}
