package local

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	countInterval = 500 * time.Millisecond
	// presenceLife is how long a node that was killed still counts.
	presenceLife = 3 * time.Second
)

// Nodes counts the nodes of a deployment: each keeps taking a slot of one concurrency counter. As a Store
// it changes nothing but Close, which gives the slot up.
type Nodes struct {
	limiter.Store
	presence limiter.Check
	count    atomic.Int64
	// distrusted is how many more counts may not lower the last: after an outage, each node that has
	// not yet been heard from looks gone.
	distrusted int
	loops      *background.Group
}

// Join makes this a node of the deployment.
func Join(ctx context.Context, shared limiter.Store, deployment string) *Nodes {
	// Earlier releases count in the same counter, so these names cannot change.
	owner := limiter.NewOwner("", "census of "+deployment)
	slots := algorithm.Rule{Algorithm: algorithm.Concurrency, Limit: algorithm.MaxAmount, TTL: presenceLife}
	n := &Nodes{Store: shared, loops: background.NewGroup(), presence: limiter.Check{
		Owner: owner, Claims: []limiter.Claim{{Counter: owner.ID("nodes"), Rule: slots, Cost: 1}},
		Ticket: &limiter.Ticket{ID: owner.ID("node", rand.Text()), TTL: presenceLife},
	}}
	n.recount(ctx)
	n.loops.Every(countInterval, n.recount)
	return n
}

// Count is the last known number of nodes, and at least 1.
func (n *Nodes) Count() int64 { return max(n.count.Load(), 1) }

func (n *Nodes) recount(ctx context.Context) {
	if n.Decide(ctx, &n.presence); n.presence.Err != nil {
		n.distrusted = int(presenceLife / countInterval)
		return
	}
	if count := n.presence.Result.Verdicts[0].Used; n.distrusted == 0 || count > n.count.Load() {
		n.count.Store(count)
	}
	n.distrusted = max(n.distrusted-1, 0)
}

// Close implements limiter.Store.
func (n *Nodes) Close() error {
	n.loops.Stop()
	slot := limiter.Correction{Claim: n.presence.Claims[0]}
	slot.Claim.Cost = -1
	leaving := limiter.Settlement{Owner: n.presence.Owner, Ticket: n.presence.Ticket.ID, Corrections: []limiter.Correction{slot}}
	_, _ = n.Settle(context.Background(), leaving) // or else the slot runs out
	return n.Store.Close()
}
