package limiter

import "sync"

const (
	// maxCallKeys bounds how long one script call blocks Redis, and keeps Lua's unpack within its stack.
	maxCallKeys = 1000
	// maxJobKeys is one tenant's turn: a large batch goes in pieces, with other tenants' in between.
	maxJobKeys = 250
)

// job is some operations of one caller, which stay together and in order.
type job struct {
	queue      string
	operations []operation
	keys       int
	done       chan error
}

// batcher keeps one call in flight, and sends whatever arrived meanwhile in the next. There is no
// timer: a lone job goes at once, on its caller's goroutine.
type batcher struct {
	send func(jobs []*job) error

	mu       sync.Mutex
	inFlight bool
	waiting  map[string][]*job
	// turns lists the queues in waiting, next first.
	turns []string
}

func newBatcher(send func(jobs []*job) error) *batcher {
	return &batcher{send: send, waiting: map[string][]*job{}}
}

// do returns once the job has been answered or has failed. It takes no context, because a job cannot
// be called back from Redis and send has a timeout of its own.
func (b *batcher) do(j *job) error {
	if b.joinQueue(j) {
		return <-j.done
	}
	err := b.send([]*job{j})
	if next := b.next(err); next != nil {
		go b.drain(next)
	}
	return err
}

// joinQueue reports false if nothing is in flight, which makes it the caller's turn to send.
func (b *batcher) joinQueue(j *job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.inFlight {
		b.inFlight = true
		return false
	}
	j.done = make(chan error, 1)
	if len(b.waiting[j.queue]) == 0 {
		b.turns = append(b.turns, j.queue)
	}
	b.waiting[j.queue] = append(b.waiting[j.queue], j)
	return true
}

func (b *batcher) drain(jobs []*job) {
	for jobs != nil {
		err := b.send(jobs)
		for _, j := range jobs {
			j.done <- err
		}
		jobs = b.next(err)
	}
}

// next takes the jobs of the next call, one from each tenant in turn. After a failed call the waiting
// jobs fail too, rather than sit through a second timeout.
func (b *batcher) next(failure error) []*job {
	b.mu.Lock()
	defer b.mu.Unlock()
	var jobs []*job
	for keys := 0; len(b.turns) > 0 && keys < maxCallKeys; {
		j := b.pop()
		if failure != nil {
			j.done <- failure
			continue
		}
		jobs, keys = append(jobs, j), keys+j.keys
	}
	b.inFlight = jobs != nil
	return jobs
}

func (b *batcher) pop() *job {
	queue := b.turns[0]
	jobs := b.waiting[queue]
	b.turns = b.turns[1:]
	if len(jobs) == 1 {
		delete(b.waiting, queue)
	} else {
		b.waiting[queue], b.turns = jobs[1:], append(b.turns, queue)
	}
	return jobs[0]
}
