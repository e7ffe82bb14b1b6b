// Package heavywork keeps one kind of heavy work from starving checks.
package heavywork

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/fault"
)

const maxWaiting = 64

// Queue lets work use a quarter of the cores, queues a little more, and sheds the rest.
type Queue struct {
	running chan struct{}
	waiting atomic.Int32
	busy    error
}

// NewQueue takes the end of the sentence "too many …".
func NewQueue(what string) *Queue { return NewQueueOf(max(1, runtime.GOMAXPROCS(0)/4), what) }

// NewQueueOf is for work that is bounded by its memory, not by the cores.
func NewQueueOf(atOnce int, what string) *Queue {
	return &Queue{
		running: make(chan struct{}, atOnce),
		busy:    fault.New(fault.Overloaded, "too many %s; try again in a moment", what),
	}
}

// Run runs work in its turn, or fails with an Overloaded fault.
func (q *Queue) Run(ctx context.Context, work func() error) error {
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > maxWaiting {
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
