// Package background runs a component's loops and waits for them to end.
package background

import (
	"context"
	"sync"
	"time"
)

// Group is some goroutines that stop together.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// NewGroup returns an empty group.
func NewGroup() *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel}
}

// Go runs work, whose context ends when the group is stopped.
func (g *Group) Go(work func(context.Context)) { g.running.Go(func() { work(g.ctx) }) }

// Every runs work at an interval, one run at a time.
func (g *Group) Every(interval time.Duration, work func(context.Context)) {
	g.Go(func(ctx context.Context) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				work(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
}

// NowAndEvery is Every with a first run at once.
func (g *Group) NowAndEvery(interval time.Duration, work func(context.Context)) {
	g.Go(func(ctx context.Context) {
		work(ctx)
		g.Every(interval, work)
	})
}

// Stop returns once every goroutine has ended.
func (g *Group) Stop() {
	g.cancel()
	g.running.Wait()
}
