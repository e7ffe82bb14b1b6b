package redisstore

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const longLog = 4000

// logRig has a full log of longLog charges, a millisecond apart. They are written directly, which is quicker
// than a call for each.
func logRig(t *testing.T, amount int64) (*lt.Rig, algorithm.Rule) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) })
	rule := algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: longLog * amount, Period: time.Hour}
	field := func(n int64, size int) string { return string(binary.LittleEndian.AppendUint64(nil, uint64(n))[:size]) }
	list := make([]any, 1, longLog+1)
	for i := range longLog {
		r.At(time.Duration(i) * time.Millisecond)
		list = append(list, field(r.Now().UnixMicro(), 7)+field(amount, 6))
	}
	list[0] = field(r.Now().UnixMicro(), 7) + field(r.Now().Add(time.Hour).UnixMicro(), 7) + field(rule.Limit, 6)
	require.NoError(t, r.Store.(*Store).only().Client.RPush(t.Context(), Key(r.Owner, r.Claim(rule, 1).Counter), list...).Err())
	return r, rule
}

// untilEnded is the time until the first n charges of a logRig have ended.
func untilEnded(n int64) time.Duration { return time.Hour - time.Duration(longLog-n)*time.Millisecond }

func TestRetryTimeFarInsideALog(t *testing.T) {
	r, rule := logRig(t, 1)
	assert.Equal(t, untilEnded(2000), r.Peek(rule, 2000).Delay, "exact when every cost was 1")

	r, rule = logRig(t, 2)
	assert.Equal(t, untilEnded(500), r.Peek(rule, 1000).Delay, "exact near the old end")
	assert.Equal(t, untilEnded(3600), r.Peek(rule, 7200).Delay, "exact near the new end")
	advised := r.Peek(rule, 3800).Delay
	assert.Equal(t, untilEnded(3800), advised, "in the middle it is not searched for")
	r.Advance(advised)
	assert.True(t, r.Take(rule, 3800).Allowed)
}

func TestManyEndedChargesAreDroppedOverSeveralCalls(t *testing.T) {
	r, rule := logRig(t, 2)
	r.Advance(untilEnded(longLog - 10))
	first, second := r.Check(r.Claim(rule, 1), r.Claim(lt.DailyQuota, 1)), r.Check(r.Claim(rule, 1))
	require.NoError(t, lt.DecideAll(r.Store, first, second))
	assert.Equal(t, []int64{21, 1, 22}, []int64{first.Result.Verdicts[0].Used, first.Result.Verdicts[1].Used, second.Result.Verdicts[0].Used})
	assert.EqualValues(t, 4*2, r.Store.Stats().Operations, "four calls of two checks")
}

func TestManyEndedSlotsAreDroppedOverSeveralCalls(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) })
	rule, ended := lt.SlotsOf(2, time.Hour), make([]redis.Z, 4000)
	r.Take(rule, 1)
	for i := range ended {
		ended[i] = redis.Z{Score: float64(lt.Start.UnixMicro() - int64(i)), Member: i}
	}
	require.NoError(t, r.Store.(*Store).only().Client.ZAdd(t.Context(), Key(r.Owner, r.Claim(rule, 1).Counter), ended...).Err())
	assert.Equal(t, limiter.Verdict{Allowed: true, Used: 2, Reset: time.Hour}, r.Take(rule, 1))
	assert.EqualValues(t, 1+4, r.Store.Stats().Operations)
}
