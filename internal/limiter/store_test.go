package limiter

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestRejectionsAreNotCounted(t *testing.T) {
	forEveryAlgorithm(t, 10, func(t *testing.T, r *rig, rule Rule) {
		assert.Len(t, r.takeAtOnce(rule, 50), 10)
		assert.Len(t, r.takeAtOnce(withLimit(rule, 20), 50), 10, "a raise frees the difference at once")
	})
}

func TestCutBelowUsageKeepsTheUsage(t *testing.T) {
	forEveryAlgorithm(t, 5_000_000, func(t *testing.T, r *rig, rule Rule) {
		r.takeAtOnce(rule, 35)
		cut := withLimit(rule, 10)
		verdict := r.take(cut, 1)
		assert.False(t, verdict.Allowed)
		assert.Zero(t, cut.Remaining(verdict.Used))
		assert.EqualValues(t, 35, r.peek(rule, 1).Used)
	})
}

func TestLimitZeroRejectsForGood(t *testing.T) {
	forEveryAlgorithm(t, 0, func(t *testing.T, r *rig, rule Rule) {
		assert.Equal(t, Verdict{Never: true}, r.take(rule, 1))
		assert.Equal(t, Verdict{Never: true}, r.take(rule, 0))
	})
}

func TestCostZeroAndDryRunsChargeNothing(t *testing.T) {
	forEveryAlgorithm(t, 1, func(t *testing.T, r *rig, rule Rule) {
		assert.Equal(t, Verdict{Allowed: true}, r.take(rule, 0))
		assert.Equal(t, Verdict{Allowed: true}, r.peek(rule, 1))
		assert.True(t, r.take(rule, 1).Allowed)
		assert.False(t, r.take(rule, 0).Allowed, "cost 0 is decided as cost 1")
	})
}

func TestOneRejectionLeavesEveryCounterAlone(t *testing.T) {
	forEveryAlgorithm(t, 5, func(t *testing.T, r *rig, rule Rule) {
		tight := r.claim(windowOf(1, time.Hour), 1)
		require.True(t, r.decide(r.check(r.claim(rule, 1), tight)).Allowed)
		result := r.decide(r.check(r.claim(rule, 1), tight))
		assert.False(t, result.Allowed)
		assert.True(t, result.Verdicts[0].Allowed)
		assert.EqualValues(t, 1, r.peek(rule, 1).Used)
	})
}

func TestShadowAndFillNeverReject(t *testing.T) {
	for name, role := range map[string]Role{"shadow": Shadow, "fill": Fill} {
		t.Run(name, func(t *testing.T) {
			forEveryAlgorithm(t, 2, func(t *testing.T, r *rig, rule Rule) {
				claim := r.claim(rule, 1)
				claim.Role = role
				for i := range 4 {
					result := r.decide(r.check(claim))
					assert.True(t, result.Allowed)
					assert.Equal(t, i < 2 || role == Fill, result.Verdicts[0].Allowed)
				}
				assert.EqualValues(t, 2, r.peek(rule, 1).Used)
			})
		})
	}
}

func TestResetForgetsACounter(t *testing.T) {
	forEveryAlgorithm(t, 3, func(t *testing.T, r *rig, rule Rule) {
		r.takeAtOnce(rule, 3)
		require.NoError(t, r.store.Reset(t.Context(), r.scope, []ID{r.claim(rule, 1).Counter}))
		assert.Len(t, r.takeAtOnce(rule, 5), 3)
	})
}

func TestTimeRunningBackwardsFreesNothing(t *testing.T) {
	forEveryAlgorithm(t, 3, func(t *testing.T, r *rig, rule Rule) {
		r.takeAtOnce(rule, 2)
		r.at(-2 * day)
		assert.Len(t, r.takeAtOnce(rule, 5), 1)
		r.at(0)
		assert.LessOrEqual(t, int64(2), r.peek(rule, 1).Used)
	})
}

func TestScopesAndPartsDoNotRunTogether(t *testing.T) {
	acme := NewScope("one", "acme")
	ids := map[ID]bool{}
	for _, id := range []ID{
		acme.ID("aa", "b"), acme.ID("a", "ab"), acme.ID("aab"), acme.ID("aab", ""),
		NewScope("two", "acme").ID("aab"), NewScope("onea", "cme").ID("aab"),
	} {
		ids[id] = true
	}
	assert.Len(t, ids, 6)
	assert.Regexp(t, `^hg1\{[\w-]{3}\}[\w-]{22}$`, acme.redisKey(acme.ID("{user}")), "no caller's brace reaches the hash tag")
}

func TestManyCallersGetExactlyTheLimit(t *testing.T) {
	clock := &testClock{}
	memory, url := NewMemory(MemoryConfig{Now: clock.Now}), testserver.RedisURL(t)
	for name, nodes := range map[string][2]Store{
		"memory":    {memory, memory},
		"two nodes": {openTiered(t, url, clock.Now), openTiered(t, url, clock.Now)},
	} {
		for algorithm, rule := range everyAlgorithm(1000) {
			t.Run(name+"/"+algorithm, func(t *testing.T) {
				assert.EqualValues(t, 1000, passedUnderContention(t, nodes, rule))
			})
		}
	}
}

func passedUnderContention(t *testing.T, nodes [2]Store, rule Rule) int64 {
	r := rigOn(t, nil)
	var passed atomic.Int64
	var callers sync.WaitGroup
	for caller := range 64 {
		checks := make([]*Check, 20)
		for i := range checks {
			checks[i] = r.check(r.claim(rule, 1))
		}
		callers.Go(func() {
			for _, check := range checks {
				if assert.NoError(t, nodes[caller%2].Decide(t.Context(), check)) && check.Result.Allowed {
					passed.Add(1)
				}
			}
		})
	}
	callers.Wait()
	return passed.Load()
}

func TestScaledKeepsZeroAndAtLeastOne(t *testing.T) {
	rule := Rule{Limit: 100, Burst: 1}
	assert.Equal(t, Rule{Limit: 51, Burst: 1}, rule.Scaled(0.512))
	assert.Equal(t, Rule{Limit: 1, Burst: 1}, rule.Scaled(0))
	assert.Equal(t, Rule{}, Rule{}.Scaled(0.5))
}

func TestIDSurvivesItsText(t *testing.T) {
	id := freshScope().ID("ticket")
	text, err := id.MarshalText()
	require.NoError(t, err)
	var read ID
	require.NoError(t, read.UnmarshalText(text))
	assert.Equal(t, id, read)
	assert.Error(t, read.UnmarshalText(text[:20]), "too short")
	assert.Error(t, read.UnmarshalText(append(text, "AA"...)), "too long")
}

func TestReplayRepeatsTheAnswerAndChargesNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := windowOf(10, time.Hour)
		send := func(cost int64, memo string) Result {
			check := r.check(r.claim(rule, cost))
			check.Once = &Once{ID: r.scope.ID("once"), TTL: time.Minute, Memo: []byte(memo)}
			return r.decide(check)
		}
		require.False(t, send(11, "rejected").Allowed)
		first := send(3, "first")
		assert.Nil(t, first.Replay, "a rejection is not recorded")
		want := first.Verdicts[0]
		first.Verdicts[0] = Verdict{} // a caller owns its result

		r.at(time.Minute - micro)
		assert.Equal(t, Result{Allowed: true, Verdicts: []Verdict{want}, Replay: []byte("first"), decided: true}, send(3, "second"))
		r.at(time.Minute)
		assert.EqualValues(t, 6, send(3, "third").Verdicts[0].Used)
	})
}
