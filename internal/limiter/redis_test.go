package limiter

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestFreshCounterOnRedisOwnClock(t *testing.T) {
	r := rigOn(t, openRedis(t, testserver.RedisURL(t), nil))
	assert.Equal(t, Verdict{Allowed: true, Used: 1, Reset: 100 * milli}, r.take(bucketOf(10, time.Second), 1))
	assert.Len(t, r.takeAtOnce(Rule{Algorithm: Bucket, Limit: 3, Period: 2 * time.Second, Burst: 1}, 10), 1)
}

func TestNodeClocksPlayNoPart(t *testing.T) {
	r, passed := rigOn(t, nil), 0
	for _, skew := range []time.Duration{0, 10 * time.Second, -10 * time.Second, -2 * patience} {
		node := openRedis(t, testserver.RedisURL(t), nil)
		node.clock.atOrigin += skew.Microseconds()
		r.store = node
		passed += len(r.takeAtOnce(Rule{Algorithm: Bucket, Limit: 1, Period: day, Burst: 5}, 5))
		assert.WithinDuration(t, time.Now(), node.clock.at(time.Now()), 9*time.Second, "the node learns Redis's time")
	}
	assert.Equal(t, 5, passed)
}

func TestOnlyAContradictionMovesTheClockEstimate(t *testing.T) {
	clock := newRedisClock(start)
	clock.observe(start.Add(milli).UnixMicro(), start, start.Add(time.Second))
	assert.WithinDuration(t, start, clock.at(start), 0, "a slow reply")
	clock.observe(start.Add(time.Hour).UnixMicro(), start, start.Add(milli))
	assert.WithinDuration(t, start.Add(time.Hour-milli), clock.at(start), 0, "errs on the early side")
}

func TestEveryKeyExpiresSoonAfterItsUse(t *testing.T) {
	url := testserver.RedisURL(t)
	r, client := rigOn(t, openRedis(t, url, nil)), redisClient(t, url)
	rules := everyAlgorithm(5)
	rules["warm-up"] = Rule{Algorithm: WarmUp, Limit: 5, Period: time.Hour, Warmup: time.Hour}
	for name, rule := range rules {
		check := r.check(r.claim(rule, 1))
		check.Hold, check.Once = r.hold(), &Once{ID: r.scope.ID("once", name), TTL: time.Minute}
		r.decide(check)
		for _, id := range []ID{check.Claims[0].Counter, check.Hold.ID, check.Once.ID} {
			ttl, err := client.Do(t.Context(), "PTTL", r.scope.redisKey(id)).Int64()
			require.NoError(t, err)
			assert.NotEqual(t, int64(-1), ttl, "%s: no expiry", name)
			assert.Less(t, ttl, (day + time.Second).Milliseconds(), name)
		}
	}

	brief := bucketOf(1, 10*milli)
	r.take(brief, 1)
	key := r.scope.redisKey(r.claim(brief, 1).Counter)
	assert.Eventually(t, func() bool { return client.Exists(t.Context(), key).Val() == 0 }, patience, poll)
}

func TestScriptFlushUnderLoad(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	r, client, rule := rigOn(t, openRedis(t, url, (&testClock{}).Now)), redisClient(t, url), windowOf(1000, day)
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for range 50 {
				if caller == 0 {
					assert.NoError(t, client.ScriptFlush(t.Context()).Err())
				}
				assert.NoError(t, r.store.Decide(t.Context(), r.check(r.claim(rule, 1))))
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 400, r.peek(rule, 1).Used)
}

func TestCallWhoseReplyIsLostIsNotResent(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	r := rigOn(t, openRedis(t, "redis://"+proxy.Addr()+"?max_retries=3", (&testClock{}).Now))
	rule := windowOf(10, day)
	r.peek(rule, 1) // so that the lost reply is not the handshake's
	proxy.DropNextReply()
	require.ErrorIs(t, r.store.Decide(t.Context(), r.check(r.claim(rule, 3))), ErrUnavailable)
	assert.EqualValues(t, 7, rule.Remaining(r.peek(rule, 1).Used))
}

func TestLargeBatchGoesInTurnsAndInOrder(t *testing.T) {
	store := openRedis(t, testserver.RedisURL(t), (&testClock{}).Now)
	store.batcher.send = func(jobs []*job) error {
		assert.LessOrEqual(t, jobs[0].keys, maxJobKeys)
		return store.send(jobs)
	}
	for i, verdict := range rigOn(t, store).takeAtOnce(windowOf(1000, day), 1000) {
		require.EqualValues(t, i+1, verdict.Used)
	}
}

// A call is one job past maxCallKeys at most, and that job one check of 64 rules past maxJobKeys.
func TestLargestCallFitsLuasStack(t *testing.T) {
	store := openRedis(t, testserver.RedisURL(t), nil)
	r, largest := rigOn(t, store), &job{}
	var last *Check
	for i := range maxCallKeys + maxJobKeys + 66 {
		last = r.check(Claim{Counter: r.scope.ID(strconv.Itoa(i)), Rule: bucketOf(int64(i+1), time.Second), Cost: 1})
		largest.operations = append(largest.operations, last)
	}
	require.NoError(t, store.run([]*job{largest}))
	assert.True(t, last.Result.Allowed)
}

func TestWrongSettingsAreRefusedWithoutThePassword(t *testing.T) {
	addr := testserver.FreeAddr(t)
	for _, url := range []string{"redis://user:hunter2%zz@" + addr, "http://user:hunter2@" + addr, "redis://user:hunter2@" + addr + "?nope=1"} {
		_, err := OpenRedis(RedisConfig{URL: url})
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := OpenRedis(RedisConfig{URL: "redis://" + addr, Mode: "ring"})
	assert.ErrorIs(t, err, ErrRedisMode)
}

func FuzzReply(f *testing.F) {
	record := string(appendNumbers(nil, 0, 1, 0, 0, 1, 1)) + "memo"
	f.Add(appendNumbers(nil, outcomeAllowed, 0, 1, 1, 0, 0), "")
	f.Add(appendNumbers(nil, outcomeReplayed, 1), record)
	f.Add(appendNumbers(nil, outcomeReplayed), record[:20])
	f.Add(appendNumbers(nil, outcomeReplayed), string(appendNumbers(nil, 0, 1<<52)))
	f.Add([]byte{1, 2, 3}, "")
	f.Fuzz(func(t *testing.T, numbers []byte, blob string) {
		answer, check := newReply([]string{string(numbers), blob}), &Check{Claims: make([]Claim, 1)}
		check.decode(answer)
		assert.Equal(t, answer.err == nil, check.Result.decided, "only a whole answer decides a check")
		assert.LessOrEqual(t, len(check.Result.Verdicts), 1+len(blob)/8, "a count is not taken on trust")

		receipt := &receiptOperation{}
		receipt.decode(newReply([]string{string(numbers), blob}))
		if receipt.receipt != nil {
			assert.LessOrEqual(t, len(receipt.receipt.Charges), 1+len(blob)/8)
		}
	})
}

func TestCounterEmptiedEarlierInACallIsFresh(t *testing.T) {
	r := newRig(t, func(now func() time.Time) Store { return openRedis(t, testserver.RedisURL(t), now) })
	rule := bucketOf(1, time.Minute)
	held := r.reserve(rule, 1)
	r.at(-time.Hour)
	refund := Correction{r.claim(rule, -1), held.charge.Mark}
	settle := &ticketOperation{code: opSettle, ticket: held.ticket, corrections: []Correction{refund}}
	require.NoError(t, r.store.(*Redis).run([]*job{{operations: []operation{settle, r.check(held.claim)}}}))
	r.advance(time.Minute)
	assert.True(t, r.take(rule, 1).Allowed, "the old counter's time no longer holds the clock")
}
