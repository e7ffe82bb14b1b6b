package limiter

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// damageRig can write over its own keys.
type damageRig struct{ *rig }

func newDamageRig(t *testing.T) damageRig {
	return damageRig{newRig(t, func(now func() time.Time) Store { return openRedis(t, testserver.RedisURL(t), now) })}
}

func (r damageRig) run(command string, id ID, arguments ...any) {
	client := redisClient(r.t, testserver.RedisURL(r.t))
	require.NoError(r.t, client.Do(r.t.Context(), append([]any{command, r.scope.redisKey(id)}, arguments...)...).Err())
}

// failsAlone decides a check of the damaged rule between two others, all three on one sound counter too.
func (r damageRig) failsAlone(damaged Rule) {
	t, sound := r.t, r.claim(Rule{Algorithm: SlidingLog, Limit: 10, Period: time.Minute}, 1)
	before, faulty, after := r.check(sound), r.check(sound, r.claim(damaged, 1)), r.check(sound)
	require.NoError(t, r.store.Decide(t.Context(), before, faulty, after))
	assert.Equal(t, Result{}, faulty.Result)
	assert.True(t, before.Result.decided && after.Result.decided)
	assert.EqualValues(t, 2, after.Result.Verdicts[0].Used, "the faulty check charged nothing")
	assert.True(t, r.store.Healthy())
	assert.Zero(t, r.store.Stats().Failures)
	assert.True(t, r.take(damaged, 1).Allowed, "the counter has healed")
}

func TestDamagedCounterFailsOnlyItsCheck(t *testing.T) {
	rules := everyAlgorithm(5)
	rules["warm-up"] = warmUpOf(10, time.Minute, 0)
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			// Some of these sizes are right for some algorithm.
			for _, size := range []int{0, 3, 20, 26, 27, 38, 74, 500} {
				r := newDamageRig(t)
				r.run("SET", r.claim(rule, 1).Counter, strings.Repeat("x", size))
				r.failsAlone(rule)
			}
		})
	}
}

func TestDamageInsideALogFailsOnlyItsCheck(t *testing.T) {
	rule := Rule{Algorithm: SlidingLog, Limit: 5, Period: day}
	for _, index := range []int{0, 1, 2} {
		r := newDamageRig(t)
		r.take(rule, 1)
		r.advance(time.Second)
		r.take(rule, 1)
		r.run("LSET", r.claim(rule, 1).Counter, index, "x")
		r.failsAlone(rule)
	}
}

func TestKeyOfAnotherTypeIsWrittenOver(t *testing.T) {
	r, rule := newDamageRig(t), windowOf(5, day)
	r.run("HSET", r.claim(rule, 1).Counter, "a", "b")
	assert.Len(t, r.takeAtOnce(rule, 3), 3)
	assert.Len(t, r.takeAtOnce(rule, 3), 2)
}

func TestDamagedRecordCountsAsEnded(t *testing.T) {
	for _, damage := range []string{"x", strings.Repeat("x", 64), string(appendNumbers(nil, start.Add(day).UnixMicro(), 9))} {
		r, rule := newDamageRig(t), windowOf(5, day)
		held, check := r.reserve(rule, 1), r.check(r.claim(rule, 1))
		check.Once = &Once{ID: r.scope.ID("once"), TTL: time.Hour}
		r.run("SET", held.ticket.ID, damage)
		r.run("SET", check.Once.ID, damage)
		assert.Nil(t, r.receipt(held.ticket))
		assert.False(t, r.settle(held, 0))
		assert.Nil(t, r.decide(check).Replay)
		assert.NotNil(t, r.decide(check).Replay)
	}
}

func TestTicketOfADamagedCounterStillSettles(t *testing.T) {
	for name, rule := range everyAlgorithm(5) {
		r := newDamageRig(t)
		held := r.reserve(rule, 1)
		r.run("SET", held.claim.Counter, "x")
		assert.True(t, r.settle(held, 0), name)
		assert.Zero(t, r.peek(rule, 1).Used, name)
	}
}

func TestRefusalToWriteIsNotTakenForDamage(t *testing.T) {
	for _, setting := range [][2]string{{"maxmemory", "1"}, {"min-replicas-to-write", "1"}} {
		url := testserver.StartRedis(t).URL()
		r, client := rigOn(t, openRedis(t, url, (&testClock{}).Now)), redisClient(t, url)
		rule := Rule{Algorithm: SlidingLog, Limit: 5, Period: day}
		r.take(rule, 1)
		require.NoError(t, client.ConfigSet(t.Context(), setting[0], setting[1]).Err())
		assert.ErrorIs(t, r.store.Decide(t.Context(), r.check(r.claim(rule, 1))), ErrUnavailable, setting[0])
		assert.EqualValues(t, 1, client.Exists(t.Context(), r.scope.redisKey(r.claim(rule, 1).Counter)).Val())
	}
}
