package limiter

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"
)

const (
	censusInterval = 500 * time.Millisecond
	// presenceLife is how long a node that was killed still counts.
	presenceLife = 3 * time.Second
)

// census counts the nodes of a deployment: each holds a slot of one concurrency counter.
type census struct {
	shared *Redis
	ticket Ticket
	claim  Claim
	count  atomic.Int64
	// distrusted is how many more counts may not lower the last: after an outage, each node that has
	// not yet been heard from looks gone.
	distrusted int
}

// nodes is the last known count, and at least 1.
func (c *census) nodes() int64 { return max(c.count.Load(), 1) }

func (c *census) join(shared *Redis, deployment string) {
	scope := NewScope("", "census of "+deployment)
	c.shared, c.ticket = shared, Ticket{scope, scope.ID("node", rand.Text())}
	c.claim = Claim{Counter: scope.ID("nodes"), Rule: Rule{Algorithm: Concurrency, Limit: MaxAmount, TTL: presenceLife}, Cost: 1}
}

func (c *census) take(ctx context.Context) {
	check := &Check{Scope: c.ticket.Scope, Claims: []Claim{c.claim}, Hold: &Hold{ID: c.ticket.ID, TTL: presenceLife}}
	if c.shared.Decide(ctx, check) != nil || !check.Result.decided {
		c.distrusted = int(presenceLife / censusInterval)
		return
	}
	if count := check.Result.Verdicts[0].Used; c.distrusted == 0 || count > c.count.Load() {
		c.count.Store(count)
	}
	c.distrusted = max(c.distrusted-1, 0)
}

func (c *census) leave(ctx context.Context) {
	slot := c.claim
	slot.Cost = -1
	_, _ = c.shared.Settle(ctx, c.ticket, []Correction{{Claim: slot}}) // or else the slot runs out
}
