package redisstore

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

var errWaitedTooLong = fmt.Errorf("%w: no time was left to ask it", limiter.ErrUnavailable)

const (
	// maxCallKeys bounds how long one script call blocks Redis, and keeps Lua's unpack within its stack.
	maxCallKeys = 1000
	// maxJobKeys is one tenant's turn: a large batch goes in pieces, with other tenants' in between.
	maxJobKeys = 250
	// maxQueueKeys is more than Redis gets through in the default timeout.
	maxQueueKeys = 50 * maxCallKeys
)

// job is some operations of one caller on one slot, which stay together and in order.
type job struct {
	tenant     string
	operations []operation
	keys       int
	shard      *shard
	slot       int
	// asking is set when the slot is moving, and its old server has sent the job on to the new one.
	asking bool
	budget

	callsWhenQueued uint64
	done            chan error
	// answered says that Redis dealt with this job, with the result err, whatever became of its call.
	answered bool
	err      error
}

// budget bounds a job's whole wait. The zero budget has no bound.
type budget struct {
	// A job that has not been sent by sendBy fails. If it has missed calls because they were full, it
	// fails by shedBy already. The call that it goes in is given up at answerBy.
	shedBy, sendBy, answerBy time.Time
}

// newBudget leaves a call at least three tenths of a timeout. A backlog is shed after half of one, or its
// old jobs would cut short the calls that it shares with other tenants.
func newBudget(timeout time.Duration) budget {
	now := time.Now()
	return budget{shedBy: now.Add(timeout / 2), sendBy: now.Add(timeout), answerBy: now.Add(timeout * 13 / 10)}
}

func (b budget) shed(now time.Time) bool  { return !b.shedBy.IsZero() && now.After(b.shedBy) }
func (b budget) spent(now time.Time) bool { return !b.sendBy.IsZero() && now.After(b.sendBy) }

// expired says why the job can no longer be sent, given how many calls its batcher has made.
func (j *job) expired(now time.Time, calls uint64) error {
	switch {
	case j.callsWhenQueued != calls && j.shed(now):
		return limiter.ErrOverloaded // Redis is answering, but its calls had no room
	case j.spent(now):
		return errWaitedTooLong // behind one slow call
	}
	return nil
}

func (b *budget) tighten(other budget) {
	if !other.answerBy.IsZero() && other.answerBy.Before(b.answerBy) {
		b.answerBy = other.answerBy
	}
}

func (j *job) outcome(ofCall error) error {
	if j.answered {
		return j.err
	}
	return ofCall
}

// tenantQueue is one tenant's waiting jobs, oldest first.
type tenantQueue struct {
	jobs []*job
	keys int
}

// batcher keeps one call in flight, and sends whatever arrived meanwhile in the next. There is no
// timer: a lone job goes at once, on its caller's goroutine, and a call ends before any job that is in
// it or behind it runs out of time.
type batcher struct {
	// send must return by the first job's answerBy.
	send   func(jobs []*job) error
	logger *slog.Logger

	mu       sync.Mutex
	inFlight bool
	calls    uint64
	waiting  map[string]tenantQueue
	// turns lists the queues in waiting, next first.
	turns []string
}

func newBatcher(send func(jobs []*job) error, logger *slog.Logger) *batcher {
	return &batcher{send: send, logger: logger, waiting: map[string]tenantQueue{}}
}

// do returns once the job has been answered or has failed. It takes no context, because a job cannot
// be called back from Redis and send has a timeout of its own.
func (b *batcher) do(j *job) error {
	if b.joinQueue(j) {
		return <-j.done
	}
	err := b.sendSafely([]*job{j})
	if next := b.next(err); next != nil {
		go b.drain(next)
	}
	return j.outcome(err)
}

// start is do for a caller with several jobs, who reads each outcome from its done.
func (b *batcher) start(j *job) {
	if !b.joinQueue(j) {
		j.done = make(chan error, 1)
		go b.drain([]*job{j})
	}
}

// joinQueue reports false if nothing is in flight, which makes it the caller's turn to send.
func (b *batcher) joinQueue(j *job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.inFlight {
		b.inFlight = true
		return false
	}
	j.done, j.callsWhenQueued = make(chan error, 1), b.calls
	queue := b.waiting[j.tenant]
	if queue.keys >= maxQueueKeys {
		j.done <- limiter.ErrOverloaded
		return true
	}
	if len(queue.jobs) == 0 {
		b.turns = append(b.turns, j.tenant)
	}
	b.waiting[j.tenant] = tenantQueue{jobs: append(queue.jobs, j), keys: queue.keys + j.keys}
	return true
}

// sendSafely turns a panic into the failure of that one call. Otherwise it would stay in flight for ever,
// and every later job would wait behind it.
func (b *batcher) sendSafely(jobs []*job) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b.logger.Error("a call to Redis panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: %w", limiter.ErrUnavailable, redisconn.ErrInconclusive)
		}
	}()
	return b.send(jobs)
}

func (b *batcher) drain(jobs []*job) {
	for jobs != nil {
		err := b.sendSafely(jobs)
		for _, j := range jobs {
			j.done <- j.outcome(err)
		}
		jobs = b.next(err)
	}
}

// next takes the jobs of the next call. After a failed call the waiting jobs fail too, rather than sit
// through a second timeout, unless the call was only cut short.
func (b *batcher) next(failure error) []*job {
	b.mu.Lock()
	defer b.mu.Unlock()
	for failure != nil && !errors.Is(failure, redisconn.ErrInconclusive) && len(b.turns) > 0 {
		b.pop().done <- failure
	}
	var jobs []*job
	if len(b.turns) > 0 {
		b.shedSpent(time.Now())
		jobs = b.takeTurns()
	}
	b.inFlight = jobs != nil
	b.calls++
	return jobs
}

// shedSpent fails the jobs that have waited too long to be sent.
func (b *batcher) shedSpent(now time.Time) {
	turns := b.turns[:0]
	for _, name := range b.turns {
		left := true
		for left {
			j := b.waiting[name].jobs[0]
			err := j.expired(now, b.calls)
			if err == nil {
				break
			}
			_, left = b.removeFirst(name)
			j.done <- err
		}
		if left {
			turns = append(turns, name)
		}
	}
	b.turns = turns
}

// takeTurns fills a call with a job from each tenant in turn, and gives the first the tightest budget.
func (b *batcher) takeTurns() (jobs []*job) {
	for keys := 0; len(b.turns) > 0 && keys < maxCallKeys; {
		j := b.pop()
		jobs, keys = append(jobs, j), keys+j.keys
		jobs[0].tighten(j.budget)
	}
	for _, name := range b.turns {
		jobs[0].tighten(b.waiting[name].jobs[0].budget)
	}
	return jobs
}

func (b *batcher) pop() *job {
	name := b.turns[0]
	b.turns = b.turns[1:]
	j, left := b.removeFirst(name)
	if left {
		b.turns = append(b.turns, name)
	}
	return j
}

func (b *batcher) removeFirst(name string) (first *job, left bool) {
	queue := b.waiting[name]
	first, left = queue.jobs[0], len(queue.jobs) > 1
	if left {
		b.waiting[name] = tenantQueue{jobs: queue.jobs[1:], keys: queue.keys - first.keys}
	} else {
		delete(b.waiting, name)
	}
	return first, left
}
