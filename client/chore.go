package client

import (
	"sync"
	"time"
)

// chore is background work that has a goroutine only while there is something to do, so a client need not be closed.
type chore struct {
	interval time.Duration
	work     func() (more bool)
	urgent   chan struct{}
	turn     sync.Mutex

	mu              sync.Mutex
	running, wanted bool
}

func newChore(interval time.Duration, work func() bool) *chore {
	return &chore{interval: interval, work: work, urgent: make(chan struct{}, 1)}
}

// schedule has the work done within the interval.
func (c *chore) schedule() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wanted = true; !c.running {
		c.running = true
		go c.loop()
	}
}

// hurry has the work done at once, but does not wait for it.
func (c *chore) hurry() {
	c.schedule()
	select {
	case c.urgent <- struct{}{}:
	default:
	}
}

// do waits for any work under way, and then does it again.
func (c *chore) do() (more bool) {
	c.turn.Lock()
	defer c.turn.Unlock()
	return c.work()
}

func (c *chore) loop() {
	for more := true; c.continues(more); more = c.do() {
		select {
		case <-c.urgent:
		case <-time.After(c.interval):
		}
	}
}

func (c *chore) continues(more bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.wanted = more || c.wanted, false
	return c.running
}

const choreCallsAtOnce = 8

// eachKey keeps one slow call from holding up those of all other keys.
func eachKey[T any](c *Client, work map[string]T, call func(*Client, T)) {
	var calls sync.WaitGroup
	slots := make(chan struct{}, choreCallsAtOnce)
	for key, item := range work {
		slots <- struct{}{}
		calls.Go(func() {
			call(c.WithKey(key), item)
			<-slots
		})
	}
	calls.Wait()
}
