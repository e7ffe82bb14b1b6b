package limiter

import (
	"crypto/rand"
	"flag"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

const (
	// patience is the Redis timeout of tests that count exactly, and the longest wait for a condition.
	patience = 30 * time.Second
	poll     = 2 * time.Millisecond
	micro    = time.Microsecond
	milli    = time.Millisecond
	day      = 24 * time.Hour
)

// start is a Tuesday, and the start of a minute, an hour, a day and a month.
var start = time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)

// TestMain makes every run try the same cases. To search further: -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	testserver.Main(m)
}

// testClock stands at start until it is moved.
type testClock struct{ elapsed atomic.Int64 }

func (c *testClock) Now() time.Time          { return start.Add(time.Duration(c.elapsed.Load())) }
func (c *testClock) at(since time.Duration)  { c.elapsed.Store(int64(since)) }
func (c *testClock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// openRedis leaves out the background probe, so that a test knows every call that is made.
func openRedis(t *testing.T, url string, now func() time.Time) *Redis {
	t.Helper()
	store, err := newRedis(RedisConfig{URL: url, Timeout: patience, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// giveUpAfter shortens one shard's calls, to a server that is frozen. Other shards and the budgets of jobs stay
// patient, since on a busy machine a short budget would make the failure inconclusive.
func (s *redisShard) giveUpAfter(timeout time.Duration) (restore func()) {
	patient, brief := s.config, *s.config
	brief.Timeout, s.config = timeout, &brief
	return func() { s.config = patient }
}

func redisClient(t *testing.T, url string) *redis.Client {
	t.Helper()
	return openRedis(t, url, nil).client
}

func freshScope() Scope { return NewScope("tenant", rand.Text()) }

// rig is a store, a scope that no other test uses, and the clock that the store may have been given.
type rig struct {
	*testClock
	t       *testing.T
	store   Store
	scope   Scope
	tickets int
}

func newRig(t *testing.T, open func(now func() time.Time) Store) *rig {
	clock := &testClock{}
	return &rig{testClock: clock, t: t, store: open(clock.Now), scope: freshScope()}
}

// rigOn is a rig for a store that keeps its own time.
func rigOn(t *testing.T, store Store) *rig {
	return newRig(t, func(func() time.Time) Store { return store })
}

func onBothStores(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Run("memory", func(t *testing.T) {
		test(t, newRig(t, func(now func() time.Time) Store { return NewMemory(MemoryConfig{Now: now}) }))
	})
	t.Run("redis", func(t *testing.T) {
		test(t, newRig(t, func(now func() time.Time) Store { return openRedis(t, testserver.RedisURL(t), now) }))
	})
}

// forEveryAlgorithm runs a test on both stores with each of everyAlgorithm's rules.
func forEveryAlgorithm(t *testing.T, limit int64, test func(t *testing.T, r *rig, rule Rule)) {
	for name, rule := range everyAlgorithm(limit) {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, r *rig) { test(t, r, rule) })
		})
	}
}

// everyAlgorithm has rules that pass limit checks at one instant, and are whole a day later. Warm-up
// has no such rule, since it never bursts.
func everyAlgorithm(limit int64) map[string]Rule {
	return map[string]Rule{
		"bucket":         bucketOf(limit, day),
		"fixed window":   windowOf(limit, day),
		"calendar":       {Algorithm: CalendarWindow, Limit: limit, Calendar: Calendar{Cycle: Day}},
		"sliding window": {Algorithm: SlidingWindow, Limit: limit, Period: day, Cells: 10},
		"sliding log":    {Algorithm: SlidingLog, Limit: limit, Period: day},
		"concurrency":    slotsOf(limit, day),
	}
}

func bucketOf(limit int64, period time.Duration) Rule {
	return Rule{Algorithm: Bucket, Limit: limit, Period: period, Burst: limit}
}

func windowOf(limit int64, period time.Duration) Rule {
	return Rule{Algorithm: FixedWindow, Limit: limit, Period: period}
}

func slotsOf(limit int64, ttl time.Duration) Rule {
	return Rule{Algorithm: Concurrency, Limit: limit, TTL: ttl}
}

func withLimit(rule Rule, limit int64) Rule {
	rule.Limit = limit
	if rule.Algorithm == Bucket {
		rule.Burst = limit
	}
	return rule
}

// claim names its counter as a plan does: by the rule's shape and not by its limit.
func (r *rig) claim(rule Rule, cost int64) Claim {
	return Claim{Counter: r.scope.ID(strconv.Itoa(int(rule.Algorithm)), rule.Period.String()), Rule: rule, Cost: cost}
}

// check has a Hold if a claim needs one.
func (r *rig) check(claims ...Claim) *Check {
	check := &Check{Scope: r.scope, Claims: claims}
	for _, claim := range claims {
		if claim.Rule.Algorithm == Concurrency {
			check.Hold = r.hold()
		}
	}
	return check
}

func (r *rig) hold() *Hold {
	r.tickets++
	return &Hold{ID: r.scope.ID("ticket", strconv.Itoa(r.tickets)), TTL: time.Hour, Memo: []byte("memo")}
}

func (r *rig) decide(check *Check) Result {
	r.t.Helper()
	require.NoError(r.t, r.store.Decide(r.t.Context(), check))
	return check.Result
}

func (r *rig) take(rule Rule, cost int64) Verdict {
	r.t.Helper()
	return r.decide(r.check(r.claim(rule, cost))).Verdicts[0]
}

func (r *rig) peek(rule Rule, cost int64) Verdict {
	r.t.Helper()
	check := r.check(r.claim(rule, cost))
	check.DryRun = true
	return r.decide(check).Verdicts[0]
}

// takeAtOnce decides checks of cost 1 together, and returns the verdicts of those that pass.
func (r *rig) takeAtOnce(rule Rule, count int) (passed []Verdict) {
	r.t.Helper()
	checks, claim := make([]*Check, count), r.claim(rule, 1)
	for i := range checks {
		checks[i] = r.check(claim)
	}
	require.NoError(r.t, r.store.Decide(r.t.Context(), checks...))
	for _, check := range checks {
		if check.Result.Allowed {
			passed = append(passed, check.Result.Verdicts[0])
		}
	}
	return passed
}

// reservation is an allowed check of one claim, with its ticket.
type reservation struct {
	ticket Ticket
	claim  Claim
	charge Charge
}

func (r *rig) reserve(rule Rule, cost int64) reservation {
	r.t.Helper()
	check := r.check(r.claim(rule, cost))
	check.Hold = r.hold()
	require.True(r.t, r.decide(check).Allowed)
	ticket := Ticket{r.scope, check.Hold.ID}
	return reservation{ticket, check.Claims[0], r.receipt(ticket).Charges[0]}
}

func (r *rig) receipt(ticket Ticket) *Receipt {
	r.t.Helper()
	receipt, err := r.store.Receipt(r.t.Context(), ticket)
	require.NoError(r.t, err)
	return receipt
}

func (r *rig) settle(held reservation, realCost int64) bool {
	r.t.Helper()
	held.claim.Cost = realCost - held.charge.Amount
	done, err := r.store.Settle(r.t.Context(), held.ticket, []Correction{{held.claim, held.charge.Mark}})
	require.NoError(r.t, err)
	return done
}

func (r *rig) renew(held reservation) bool {
	r.t.Helper()
	done, err := r.store.Renew(r.t.Context(), held.ticket, []Claim{held.claim})
	require.NoError(r.t, err)
	return done
}
