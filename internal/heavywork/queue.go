// Package heavywork keeps one kind of heavy work from starving checks.
package heavywork

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/fault"
)

// ShortQueue is the length of a queue for work that is refused rather than kept waiting.
const ShortQueue = 64

// Queue runs some work at once, lets more wait in the order of its arrival, and sheds the rest.
type Queue struct {
	running chan struct{}
	// length counts the work that runs or waits.
	length  atomic.Int64
	longest int64
	busy    error
}

// NewQueue lets work use a quarter of the cores. It takes the end of the sentence "too many …".
func NewQueue(what string) *Queue {
	return NewQueueOf(max(1, runtime.GOMAXPROCS(0)/4), ShortQueue, what)
}

// NewQueueOf is for work that is bounded by its memory or its connections, not by the cores.
func NewQueueOf(atOnce, longest int, what string) *Queue {
	return &Queue{
		running: make(chan struct{}, atOnce), longest: int64(longest),
		busy: fault.New(fault.Overloaded, "too many %s; try again in a moment", what),
	}
}

// Run runs work in its turn, or fails with an Overloaded fault.
func (q *Queue) Run(ctx context.Context, work func() error) error {
	defer q.length.Add(-1)
	if q.length.Add(1) > q.longest {
		return q.busy
	}
	select {
	case q.running <- struct{}{}:
		defer func() { <-q.running }()
		return work()
	case <-ctx.Done():
		return q.busy
	}
}
