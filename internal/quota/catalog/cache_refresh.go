package catalog

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	pollInterval = 250 * time.Millisecond
	// minRefreshGap holds guessed keys to 50 queries a second, however many arrive.
	minRefreshGap = 20 * time.Millisecond
)

var errUnverified = fault.New(fault.Unavailable, "this node does not know the API key and cannot reach the database to look it up")

// round is one refresh that callers can wait for.
type round struct {
	done chan struct{}
	err  error
}

func newRound() *round { return &round{done: make(chan struct{})} }

func (c *Cache) poll(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-c.wake:
		case <-ctx.Done():
			return
		}
		r := c.next.Swap(newRound())
		r.err = c.refresh(ctx)
		close(r.done)
		if r.err != nil && fault.KindOf(r.err) != fault.Unavailable {
			c.logger.Error("keys and plans cannot be refreshed", "error", r.err)
		}
		time.Sleep(minRefreshGap)
	}
}

// awaitRefresh returns after a refresh that began after the call, and so saw every key made before it.
func (c *Cache) awaitRefresh(ctx context.Context) error {
	r := c.next.Load()
	signal(c.wake)
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	select {
	case <-r.done:
		if r.err == nil {
			return nil
		}
	case <-ctx.Done():
	}
	return errUnverified
}

// reach catches up with an edit made on this node. If it cannot, the next poll will.
func (c *Cache) reach(ctx context.Context, revision int64) {
	_ = c.inTurn(ctx, func() error {
		if c.revision.Load() >= revision {
			return nil
		}
		return c.catchUp(ctx)
	})
}

func (c *Cache) refresh(ctx context.Context) error {
	return c.inTurn(ctx, func() error { return c.catchUp(ctx) })
}

func (c *Cache) inTurn(ctx context.Context, work func() error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
		return work()
	case <-ctx.Done():
		return database.ErrUnavailable
	}
}

func (c *Cache) catchUp(ctx context.Context) error {
	u, err := c.fetch(ctx)
	if err == nil {
		c.apply(u)
	}
	return err
}
