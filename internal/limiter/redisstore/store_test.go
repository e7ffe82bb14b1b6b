package redisstore

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestFreshCounterOnRedisOwnClock(t *testing.T) {
	r := lt.RigOn(t, openRedis(t, testserver.RedisURL(t), nil))
	assert.Equal(t, limiter.Verdict{Allowed: true, Used: 1, Reset: 100 * time.Millisecond}, r.Take(lt.BucketOf(10, time.Second), 1))
	assert.Len(t, r.TakeAtOnce(algorithm.Rule{Algorithm: algorithm.Bucket, Limit: 3, Period: 2 * time.Second, Burst: 1}, 10), 1)
}

func TestNodeClocksPlayNoPart(t *testing.T) {
	r, passed := lt.RigOn(t, nil), 0
	for _, skew := range []time.Duration{0, 10 * time.Second, -10 * time.Second, -2 * lt.Patience} {
		node := openRedis(t, testserver.RedisURL(t), nil)
		node.only().Clock = redisconn.NewClock(time.Now())
		node.only().Clock.Observe(time.Now().Add(skew).UnixMicro(), time.Now(), time.Now())
		r.Store = node
		passed += len(r.TakeAtOnce(algorithm.Rule{Algorithm: algorithm.Bucket, Limit: 1, Period: lt.Day, Burst: 5}, 5))
		assert.WithinDuration(t, time.Now(), node.only().Clock.At(time.Now()), 9*time.Second, "the node learns Redis's time")
	}
	assert.Equal(t, 5, passed)
}

func TestEveryKeyExpiresSoonAfterItsUse(t *testing.T) {
	url := testserver.RedisURL(t)
	r, client := lt.RigOn(t, openRedis(t, url, nil)), redisClient(t, url)
	rules := lt.EveryAlgorithm(5)
	rules["warm-up"] = algorithm.Rule{Algorithm: algorithm.WarmUp, Limit: 5, Period: time.Hour, Warmup: time.Hour}
	for name, rule := range rules {
		check := r.Check(r.Claim(rule, 1))
		check.Ticket, check.Idempotency = r.NewTicket(), &limiter.Idempotency{ID: r.Owner.ID("once", name), TTL: time.Minute}
		r.Decide(check)
		for _, id := range []limiter.ID{check.Claims[0].Counter, check.Ticket.ID, check.Idempotency.ID} {
			ttl, err := client.Do(t.Context(), "PTTL", Key(r.Owner, id)).Int64()
			require.NoError(t, err)
			assert.NotEqual(t, int64(-1), ttl, "%s: no expiry", name)
			assert.Less(t, ttl, (lt.Day + time.Second).Milliseconds(), name)
		}
	}

	brief := lt.BucketOf(1, 10*time.Millisecond)
	r.Take(brief, 1)
	key := Key(r.Owner, r.Claim(brief, 1).Counter)
	assert.Eventually(t, func() bool { return client.Exists(t.Context(), key).Val() == 0 }, lt.Patience, lt.Poll)
}

func TestScriptFlushUnderLoad(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	r, client, rule := lt.RigOn(t, openRedis(t, url, (&lt.Clock{}).Now)), redisClient(t, url), lt.WindowOf(1000, lt.Day)
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for range 50 {
				if caller == 0 {
					assert.NoError(t, client.ScriptFlush(t.Context()).Err())
				}
				assert.NoError(t, lt.DecideAll(r.Store, r.Check(r.Claim(rule, 1))))
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 400, r.Peek(rule, 1).Used)
}

func TestCallWhoseReplyIsLostIsNotResent(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	r := lt.RigOn(t, openRedis(t, "redis://"+proxy.Addr()+"?max_retries=3", (&lt.Clock{}).Now))
	rule := lt.WindowOf(10, lt.Day)
	r.Peek(rule, 1) // so that the lost reply is not the handshake's
	proxy.DropNextReply()
	require.ErrorIs(t, lt.DecideAll(r.Store, r.Check(r.Claim(rule, 3))), limiter.ErrUnavailable)
	assert.EqualValues(t, 7, rule.Remaining(r.Peek(rule, 1).Used))
}

func TestLargeBatchGoesInTurnsAndInOrder(t *testing.T) {
	store := openRedis(t, testserver.RedisURL(t), (&lt.Clock{}).Now)
	store.only().batcher.send = func(jobs []*job) error {
		assert.LessOrEqual(t, jobs[0].keys, maxJobKeys)
		return store.only().send(jobs)
	}
	for i, verdict := range lt.RigOn(t, store).TakeAtOnce(lt.WindowOf(1000, lt.Day), 1000) {
		require.EqualValues(t, i+1, verdict.Used)
	}
}

// A call is one job past maxCallKeys at most, and that job one check of 64 rules past maxJobKeys.
func TestLargestCallFitsLuasStack(t *testing.T) {
	store := openRedis(t, testserver.RedisURL(t), nil)
	r, largest := lt.RigOn(t, store), &job{}
	var last *limiter.Check
	for i := range maxCallKeys + maxJobKeys + 66 {
		last = r.Check(limiter.Claim{Counter: r.Owner.ID(strconv.Itoa(i)), Rule: lt.BucketOf(int64(i+1), time.Second), Cost: 1})
		largest.operations = append(largest.operations, asOperation(last))
	}
	require.NoError(t, store.only().run([]*job{largest}))
	assert.True(t, last.Result.Allowed)
}

func TestWrongSettingsAreRefusedWithoutThePassword(t *testing.T) {
	addr := testserver.FreeAddr(t)
	for _, url := range []string{"redis://user:hunter2%zz@" + addr, "http://user:hunter2@" + addr, "redis://user:hunter2@" + addr + "?nope=1"} {
		_, err := open(redisconn.Config{URL: url})
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := open(redisconn.Config{URL: "redis://" + addr, Mode: "ring"})
	assert.ErrorIs(t, err, redisconn.ErrMode)
}

func FuzzReply(f *testing.F) {
	record := string(appendNumbers(nil, 0, 1, 0, 0, 1, 1)) + "memo"
	f.Add(appendNumbers(nil, outcomeAllowed, -2, 1, 1), "")
	f.Add(appendNumbers(nil, outcomeReplayed, int64(len(record))), record)
	f.Add(appendNumbers(nil, outcomeReplayed, 20), record[:20])
	f.Add(appendNumbers(nil, outcomeReplayed, 16), string(appendNumbers(nil, 0, 1<<52)))
	f.Add([]byte{1, 2, 3}, "")
	f.Fuzz(func(t *testing.T, numbers []byte, blob string) {
		numbers = numbers[:len(numbers)/numberSize*numberSize]
		text := string(appendNumbers(nil, int64(len(numbers)/numberSize))) + string(numbers) + blob
		answer, check := newReply(text), &checkOperation{Claims: make([]limiter.Claim, 1)}
		check.decode(answer)
		assert.Equal(t, answer.err == nil && !errors.Is(check.Err, errDamaged), check.Err == nil, "only a whole answer decides a check")
		assert.LessOrEqual(t, len(check.Result.Verdicts), 1+len(blob)/8, "a count is not taken on trust")

		read := &ticketRead{}
		read.decode(newReply(text))
		if read.ticket != nil {
			assert.LessOrEqual(t, len(read.ticket.Charges), 1+len(blob)/8)
		}
	})
}

func TestCounterEmptiedEarlierInACallIsFresh(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, testserver.RedisURL(t), now) })
	rule := lt.BucketOf(1, time.Minute)
	held := r.Reserve(rule, 1)
	r.At(-time.Hour)
	settle := newSettle(r.Owner, held.Ticket, r.Settlement(held, 0).Corrections)
	require.NoError(t, r.Store.(*Store).only().run([]*job{{operations: []operation{settle, asOperation(r.Check(held.Claim))}}}))
	r.Advance(time.Minute)
	assert.True(t, r.Take(rule, 1).Allowed, "the old counter's time no longer holds the clock")
}
