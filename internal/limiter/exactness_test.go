package limiter

import (
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// idealBucket is the textbook token bucket in exact fractions. It shares no arithmetic with the stores.
type idealBucket struct {
	rule    Rule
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
		return microseconds(forever)
	}
	if micros.Sign() < 0 {
		return 0
	}
	return microseconds(min(micros.Int64(), forever))
}

func (b *idealBucket) canEverPass(need int64) bool {
	largest := rational(b.rule.Burst)
	if b.rule.Borrow {
		largest.Add(largest, new(big.Rat).Mul(b.perMicrosecond(), rational(max(b.rule.Period, day).Microseconds())))
	}
	return rational(need).Cmp(largest) <= 0
}

func (b *idealBucket) take(cost int64) (verdict Verdict) {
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
func (r *rig) restart(t *rapid.T) {
	r.scope = freshScope()
	r.at(microseconds(rapid.Int64Range(0, 400*day.Microseconds()).Draw(t, "start")))
}

func TestBucketEqualsExactFractions(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rapid.Check(t, func(t *rapid.T) {
			r.restart(t)
			rule := drawEdit(t, Rule{Algorithm: Bucket, Period: drawSpan(t, "period")})
			ideal := &idealBucket{rule, rational(rule.Burst)}
			for range 10 {
				cost := drawCost(t, rule)
				want := ideal.take(cost)
				require.Equal(t, want, r.take(rule, cost))
				if want.Reset == microseconds(forever) {
					return // a counter is forgotten after a century, and the ideal one is not
				}
				pause := pick(t, "next", drawPause(t, rule), min(want.Delay, MaxPeriod))
				r.advance(pause)
				ideal.wait(pause)
			}
		})
	})
}

func TestRetryTimeIsExact(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		retries := 0
		rapid.Check(t, func(t *rapid.T) {
			r.restart(t)
			rule := drawRule(t)
			for range 8 {
				cost := drawCost(t, rule)
				if verdict := r.take(rule, cost); !verdict.Allowed && !verdict.Never && verdict.Delay <= MaxPeriod {
					retries++
					r.advance(verdict.Delay - micro)
					require.False(t, r.take(rule, cost).Allowed, "passed before the retry time")
					r.advance(micro)
					require.True(t, r.take(rule, cost).Allowed, "rejected at the retry time")
				}
				r.advance(pick(t, "next", 0, drawPause(t, rule)))
				rule = pick(t, "next rule", rule, rule, rule, drawEdit(t, rule))
			}
		})
		require.Positive(t, retries)
	})
}
