package redisstore

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// damageRig can write over its own keys.
type damageRig struct{ *lt.Rig }

func newDamageRig(t *testing.T) damageRig {
	return damageRig{lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) })}
}

func (r damageRig) run(command string, id limiter.ID, arguments ...any) {
	client := redisClient(r.T, testserver.RedisURL(r.T))
	require.NoError(r.T, client.Do(r.T.Context(), append([]any{command, Key(r.Owner, id)}, arguments...)...).Err())
}

// failsAlone decides a check of the damaged rule between two others, all three on one sound counter too.
func (r damageRig) failsAlone(damaged algorithm.Rule) {
	t, sound := r.T, r.Claim(algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 10, Period: time.Minute}, 1)
	before, faulty, after := r.Check(sound), r.Check(sound, r.Claim(damaged, 1)), r.Check(sound)
	require.ErrorIs(t, lt.DecideAll(r.Store, before, faulty, after), errDamaged)
	assert.Equal(t, limiter.Result{}, faulty.Result)
	assert.True(t, before.Err == nil && after.Err == nil)
	assert.EqualValues(t, 2, after.Result.Verdicts[0].Used, "the faulty check charged nothing")
	assert.True(t, r.Store.Healthy())
	assert.Zero(t, r.Store.Stats().Failures)
	assert.True(t, r.Take(damaged, 1).Allowed, "the counter has healed")
}

func TestDamagedCounterFailsOnlyItsCheck(t *testing.T) {
	rules := lt.EveryAlgorithm(5)
	rules["warm-up"] = lt.WarmUpOf(10, time.Minute, 0)
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			// Some of these sizes are right for some algorithm.
			for _, size := range []int{0, 3, 20, 26, 27, 38, 74, 500} {
				r := newDamageRig(t)
				r.run("SET", r.Claim(rule, 1).Counter, strings.Repeat("x", size))
				r.failsAlone(rule)
			}
		})
	}
}

func TestDamageInsideALogFailsOnlyItsCheck(t *testing.T) {
	rule := algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 5, Period: lt.Day}
	for _, index := range []int{0, 1, 2} {
		r := newDamageRig(t)
		r.Take(rule, 1)
		r.Advance(time.Second)
		r.Take(rule, 1)
		r.run("LSET", r.Claim(rule, 1).Counter, index, "x")
		r.failsAlone(rule)
	}
}

func TestKeyOfAnotherTypeIsWrittenOver(t *testing.T) {
	r, rule := newDamageRig(t), lt.WindowOf(5, lt.Day)
	r.run("HSET", r.Claim(rule, 1).Counter, "a", "b")
	assert.Len(t, r.TakeAtOnce(rule, 3), 3)
	assert.Len(t, r.TakeAtOnce(rule, 3), 2)
}

func TestDamagedRecordCountsAsEnded(t *testing.T) {
	for _, damage := range []string{"x", strings.Repeat("x", 64), string(appendNumbers(nil, lt.Start.Add(lt.Day).UnixMicro(), 9))} {
		r, rule := newDamageRig(t), lt.WindowOf(5, lt.Day)
		held, check := r.Reserve(rule, 1), r.Check(r.Claim(rule, 1))
		check.Idempotency = &limiter.Idempotency{ID: r.Owner.ID("once"), TTL: time.Hour}
		r.run("SET", held.Ticket, damage)
		r.run("SET", check.Idempotency.ID, damage)
		assert.Nil(t, r.Ticket(held.Ticket))
		assert.False(t, r.Settle(held, 0))
		assert.Nil(t, r.Decide(check).Replay)
		assert.NotNil(t, r.Decide(check).Replay)
	}
}

func TestTicketOfADamagedCounterStillSettles(t *testing.T) {
	for name, rule := range lt.EveryAlgorithm(5) {
		r := newDamageRig(t)
		held := r.Reserve(rule, 1)
		r.run("SET", held.Claim.Counter, "x")
		assert.True(t, r.Settle(held, 0), name)
		assert.Zero(t, r.Peek(rule, 1).Used, name)
	}
}

func TestRefusalToWriteIsNotTakenForDamage(t *testing.T) {
	for _, setting := range [][2]string{{"maxmemory", "1"}, {"min-replicas-to-write", "1"}} {
		url := testserver.StartRedis(t).URL()
		r, client := lt.RigOn(t, openRedis(t, url, (&lt.Clock{}).Now)), redisClient(t, url)
		rule := algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 5, Period: lt.Day}
		r.Take(rule, 1)
		require.NoError(t, client.ConfigSet(t.Context(), setting[0], setting[1]).Err())
		assert.ErrorIs(t, lt.DecideAll(r.Store, r.Check(r.Claim(rule, 1))), limiter.ErrUnavailable, setting[0])
		assert.EqualValues(t, 1, client.Exists(t.Context(), Key(r.Owner, r.Claim(rule, 1).Counter)).Val())
	}
}
