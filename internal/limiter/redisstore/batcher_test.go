package redisstore

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

// heldBatcher holds each call until the test answers it. It needs a synctest bubble.
type heldBatcher struct {
	*batcher
	calls    chan []*job
	answers  chan error
	outcomes chan error
}

var errPanic = errors.New("makes the call panic")

// newHeldBatcher starts with a call in flight.
func newHeldBatcher() *heldBatcher {
	b := &heldBatcher{calls: make(chan []*job), answers: make(chan error), outcomes: make(chan error, 100)}
	b.batcher = newBatcher(func(jobs []*job) error {
		b.calls <- jobs
		answer := <-b.answers
		if answer == errPanic { //nolint:errorlint // never wrapped
			panic(answer)
		}
		return answer
	}, slog.New(slog.DiscardHandler))
	b.submit("first", 1)
	<-b.calls
	return b
}

func (b *heldBatcher) submit(tenant string, keys int) *job {
	j := &job{tenant: tenant, keys: keys}
	go func() { b.outcomes <- b.do(j) }()
	synctest.Wait()
	return j
}

// nextCall answers the call in flight, and returns the jobs of the one that follows, if any.
func (b *heldBatcher) nextCall(answer error) []*job {
	b.answers <- answer
	synctest.Wait()
	select {
	case jobs := <-b.calls:
		return jobs
	default:
		return nil
	}
}

func TestTenantsTakeTurnsInACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHeldBatcher()
		var flood []*job
		for range 8 {
			flood = append(flood, b.submit("flood", maxJobKeys))
		}
		quiet := b.submit("quiet", 1)

		for _, want := range [][]*job{{flood[0], quiet, flood[1], flood[2], flood[3]}, flood[4:], nil} {
			require.True(t, slices.Equal(want, b.nextCall(nil)))
		}
		assert.Len(t, b.outcomes, 10)
		assert.Empty(t, b.waiting)
	})
}

func TestWaitingJobsShareAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, timeout := newHeldBatcher(), errors.New("timeout")
		b.submit("a", 1)
		b.submit("b", 1)
		assert.Empty(t, b.nextCall(timeout), "nobody sits through a second timeout")
		for range 3 {
			assert.Equal(t, timeout, <-b.outcomes)
		}

		b.submit("a", 1)
		assert.Len(t, <-b.calls, 1, "a lone job goes at once")
		b.nextCall(nil)
		assert.NoError(t, <-b.outcomes)
	})
}

func TestFullQueueRefusesOnlyItsOwnTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHeldBatcher()
		b.submit("flood", maxQueueKeys)
		b.submit("flood", 1)
		assert.Equal(t, limiter.ErrOverloaded, <-b.outcomes)
		assert.NotErrorIs(t, limiter.ErrOverloaded, limiter.ErrUnavailable)
		b.submit("quiet", 1)
		assert.Len(t, b.nextCall(nil), 1)
		b.submit("flood", 1)
		assert.Len(t, b.nextCall(nil), 2, "there is room again")
		b.nextCall(nil)
		for range 4 {
			assert.NoError(t, <-b.outcomes)
		}
	})
}

func (b *heldBatcher) submitWithBudget(tenant string, keys int) *job {
	j := &job{tenant: tenant, keys: keys, budget: newBudget(100 * time.Millisecond)}
	go func() { b.outcomes <- b.do(j) }()
	synctest.Wait()
	return j
}

func TestCallEndsBeforeAnyWaitingJobRunsOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newHeldBatcher(), time.Now()
		for range 3 {
			b.submitWithBudget("flood", maxCallKeys)
		}
		time.Sleep(40 * time.Millisecond)
		quiet := b.submitWithBudget("quiet", maxCallKeys)
		assert.Equal(t, began.Add(130*time.Millisecond), b.nextCall(nil)[0].answerBy)
		require.Same(t, quiet, b.nextCall(nil)[0])
		assert.Equal(t, began.Add(130*time.Millisecond), quiet.answerBy, "older jobs are waiting behind it")
		assert.NoError(t, errors.Join(<-b.outcomes, <-b.outcomes))

		time.Sleep(11 * time.Millisecond)
		assert.Empty(t, b.nextCall(nil), "what is left would cut the next call short")
		assert.ElementsMatch(t, []error{nil, limiter.ErrOverloaded, limiter.ErrOverloaded}, []error{<-b.outcomes, <-b.outcomes, <-b.outcomes})
	})
}

func TestJobBehindOneSlowCallIsNoOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHeldBatcher()
		b.submitWithBudget("a", 1)
		time.Sleep(101 * time.Millisecond)
		assert.Empty(t, b.nextCall(nil))
		assert.ElementsMatch(t, []error{nil, errWaitedTooLong}, []error{<-b.outcomes, <-b.outcomes})
	})
}

func TestCallThatWasCutShortFailsNoWaitingJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHeldBatcher()
		fresh := b.submitWithBudget("quiet", 1)
		assert.Equal(t, []*job{fresh}, b.nextCall(redisconn.ErrInconclusive))
		b.nextCall(nil)
		assert.ElementsMatch(t, []error{redisconn.ErrInconclusive, nil}, []error{<-b.outcomes, <-b.outcomes})
	})
}

func TestLongLogsGoAFewToATurn(t *testing.T) {
	long := &limiter.Check{Claims: []limiter.Claim{{Rule: lt.EveryAlgorithm(10_000)["sliding log"]}}}
	piece, _ := cutPiece(slices.Repeat([]operation{asOperation(long)}, 250))
	assert.Len(t, piece, 2)
}

func TestPanicFailsItsOwnCallAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHeldBatcher()
		// The first call is on its caller's goroutine, and the second on the batcher's own.
		for range 2 {
			waiting := b.submit("a", 1)
			require.Equal(t, []*job{waiting}, b.nextCall(errPanic))
			assert.ErrorIs(t, <-b.outcomes, limiter.ErrUnavailable)
		}
		assert.Empty(t, b.nextCall(nil))
		assert.NoError(t, <-b.outcomes)
		assert.False(t, b.inFlight)
	})
}
