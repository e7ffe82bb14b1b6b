package limitertest_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/local"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestRejectionsAreNotCounted(t *testing.T) {
	forEveryAlgorithm(t, 10, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		assert.Len(t, r.TakeAtOnce(rule, 50), 10)
		assert.Len(t, r.TakeAtOnce(lt.WithLimit(rule, 20), 50), 10, "a raise frees the difference at once")
	})
}

func TestCutBelowUsageKeepsTheUsage(t *testing.T) {
	forEveryAlgorithm(t, 5_000_000, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		r.TakeAtOnce(rule, 35)
		cut := lt.WithLimit(rule, 10)
		verdict := r.Take(cut, 1)
		assert.False(t, verdict.Allowed)
		assert.Zero(t, cut.Remaining(verdict.Used))
		assert.EqualValues(t, 35, r.Peek(rule, 1).Used)
	})
}

func TestLimitZeroRejectsForGood(t *testing.T) {
	forEveryAlgorithm(t, 0, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		assert.Equal(t, limiter.Verdict{Never: true}, r.Take(rule, 1))
		assert.Equal(t, limiter.Verdict{Never: true}, r.Take(rule, 0))
	})
}

func TestCostZeroAndDryRunsChargeNothing(t *testing.T) {
	forEveryAlgorithm(t, 1, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		assert.Equal(t, limiter.Verdict{Allowed: true}, r.Take(rule, 0))
		assert.Equal(t, limiter.Verdict{Allowed: true}, r.Peek(rule, 1))
		assert.True(t, r.Take(rule, 1).Allowed)
		assert.False(t, r.Take(rule, 0).Allowed, "cost 0 is decided as cost 1")
	})
}

func TestOneRejectionLeavesEveryCounterAlone(t *testing.T) {
	forEveryAlgorithm(t, 5, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		tight := r.Claim(lt.WindowOf(1, time.Hour), 1)
		require.True(t, r.Decide(r.Check(r.Claim(rule, 1), tight)).Allowed)
		result := r.Decide(r.Check(r.Claim(rule, 1), tight))
		assert.False(t, result.Allowed)
		assert.True(t, result.Verdicts[0].Allowed)
		assert.EqualValues(t, 1, r.Peek(rule, 1).Used)
	})
}

func TestShadowAndFillNeverReject(t *testing.T) {
	for name, role := range map[string]limiter.Role{"shadow": limiter.Shadow, "fill": limiter.Fill} {
		t.Run(name, func(t *testing.T) {
			forEveryAlgorithm(t, 2, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
				claim := r.Claim(rule, 1)
				claim.Role = role
				for i := range 4 {
					result := r.Decide(r.Check(claim))
					assert.True(t, result.Allowed)
					assert.Equal(t, i < 2 || role == limiter.Fill, result.Verdicts[0].Allowed)
				}
				assert.EqualValues(t, 2, r.Peek(rule, 1).Used)
			})
		})
	}
}

func TestResetForgetsACounter(t *testing.T) {
	forEveryAlgorithm(t, 3, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		r.TakeAtOnce(rule, 3)
		require.NoError(t, r.Store.Reset(t.Context(), r.Owner, []limiter.Claim{r.Claim(rule, 1)}))
		assert.Len(t, r.TakeAtOnce(rule, 5), 3)
	})
}

func TestTimeRunningBackwardsFreesNothing(t *testing.T) {
	forEveryAlgorithm(t, 3, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		r.TakeAtOnce(rule, 2)
		r.At(-2 * lt.Day)
		assert.Len(t, r.TakeAtOnce(rule, 5), 1)
		r.At(0)
		assert.LessOrEqual(t, int64(2), r.Peek(rule, 1).Used)
	})
}

func TestOwnersAndPartsDoNotRunTogether(t *testing.T) {
	acme := limiter.NewOwner("one", "acme")
	ids := map[limiter.ID]bool{}
	for _, id := range []limiter.ID{
		acme.ID("aa", "b"), acme.ID("a", "ab"), acme.ID("aab"), acme.ID("aab", ""),
		limiter.NewOwner("two", "acme").ID("aab"), limiter.NewOwner("onea", "cme").ID("aab"),
	} {
		ids[id] = true
	}
	assert.Len(t, ids, 6)
	assert.Regexp(t, `^hg1\{[\w-]{3}\}[\w-]{22}$`, redisstore.Key(acme, acme.ID("{user}")), "no caller's brace reaches the hash tag")
}

func TestManyCallersGetExactlyTheLimit(t *testing.T) {
	clock := &lt.Clock{}
	memory, url := memstore.New(memstore.Config{Now: clock.Now}), testserver.RedisURL(t)
	for name, nodes := range map[string][2]limiter.Store{
		"memory":    {memory, memory},
		"two nodes": {openNode(t, url, clock.Now), openNode(t, url, clock.Now)},
	} {
		for kind, rule := range lt.EveryAlgorithm(1000) {
			t.Run(name+"/"+kind, func(t *testing.T) {
				assert.EqualValues(t, 1000, passedUnderContention(t, nodes, rule))
			})
		}
	}
}

func passedUnderContention(t *testing.T, nodes [2]limiter.Store, rule algorithm.Rule) int64 {
	r := lt.RigOn(t, nil)
	var passed atomic.Int64
	var callers sync.WaitGroup
	for caller := range 64 {
		checks := make([]*limiter.Check, 20)
		for i := range checks {
			checks[i] = r.Check(r.Claim(rule, 1))
		}
		callers.Go(func() {
			for _, check := range checks {
				if assert.NoError(t, lt.DecideAll(nodes[caller%2], check)) && check.Result.Allowed {
					passed.Add(1)
				}
			}
		})
	}
	callers.Wait()
	return passed.Load()
}

func TestScaledKeepsZeroAndAtLeastOne(t *testing.T) {
	rule := algorithm.Rule{Limit: 100, Burst: 1}
	assert.Equal(t, algorithm.Rule{Limit: 51, Burst: 1}, rule.Scaled(0.512))
	assert.Equal(t, algorithm.Rule{Limit: 1, Burst: 1}, rule.Scaled(0))
	assert.Equal(t, algorithm.Rule{}, algorithm.Rule{}.Scaled(0.5))
}

func TestIDSurvivesItsText(t *testing.T) {
	id := lt.FreshOwner().ID("ticket")
	text, err := id.MarshalText()
	require.NoError(t, err)
	var read limiter.ID
	require.NoError(t, read.UnmarshalText(text))
	assert.Equal(t, id, read)
	assert.Error(t, read.UnmarshalText(text[:20]), "too short")
	assert.Error(t, read.UnmarshalText(append(text, "AA"...)), "too long")
}

func TestReplayRepeatsTheAnswerAndChargesNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WindowOf(10, time.Hour)
		send := func(cost int64, memo string) limiter.Result {
			check := r.Check(r.Claim(rule, cost))
			check.Idempotency = &limiter.Idempotency{ID: r.Owner.ID("once"), TTL: time.Minute, Memo: []byte(memo)}
			return r.Decide(check)
		}
		require.False(t, send(11, "rejected").Allowed)
		first := send(3, "first")
		assert.Nil(t, first.Replay, "a rejection is not recorded")
		want := first.Verdicts[0]
		first.Verdicts[0] = limiter.Verdict{} // a caller owns its result

		r.At(time.Minute - time.Microsecond)
		assert.Equal(t, limiter.Result{Allowed: true, Verdicts: []limiter.Verdict{want}, Replay: []byte("first")}, send(3, "second"))
		r.At(time.Minute)
		assert.EqualValues(t, 6, send(3, "third").Verdicts[0].Used)
	})
}

func openNode(t *testing.T, url string, now func() time.Time) limiter.Store {
	node := local.Wrap(t.Context(), openRedis(t, url, now), t.Name(), now)
	t.Cleanup(func() { _ = node.Close() })
	return node
}
