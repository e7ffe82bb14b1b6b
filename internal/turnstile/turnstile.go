// Package turnstile keeps one kind of heavy work from starving checks.
package turnstile

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/fault"
)

const maxWaiting = 64

// Turnstile lets work use a quarter of the cores, queues a little more, and sheds the rest.
type Turnstile struct {
	running chan struct{}
	waiting atomic.Int32
	busy    error
}

// New takes the end of the sentence "too many …".
func New(what string) *Turnstile {
	return &Turnstile{
		running: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4)),
		busy:    fault.New(fault.Overloaded, "too many %s; try again in a moment", what),
	}
}

// Pass runs work in its turn, or fails with an Overloaded fault.
func (t *Turnstile) Pass(ctx context.Context, work func() error) error {
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > maxWaiting {
		return t.busy
	}
	select {
	case t.running <- struct{}{}:
		defer func() { <-t.running }()
		return work()
	case <-ctx.Done():
		return t.busy
	}
}
