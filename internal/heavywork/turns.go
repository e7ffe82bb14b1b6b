package heavywork

import (
	"context"
	"sync"
)

// Turns lets each tenant do one thing at a time, so that it never holds more than one place in a Queue.
type Turns struct {
	queues sync.Map // tenant id → *Queue
}

// Run runs work when the tenant's earlier work is over, or fails with an Overloaded fault.
func (t *Turns) Run(ctx context.Context, tenantID string, work func() error) error {
	queue, ok := t.queues.Load(tenantID)
	if !ok {
		queue, _ = t.queues.LoadOrStore(tenantID, NewQueueOf(1, "of this tenant's large requests are waiting"))
	}
	return queue.(*Queue).Run(ctx, work)
}
