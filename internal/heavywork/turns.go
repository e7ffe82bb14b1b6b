package heavywork

import (
	"context"
	"fmt"
	"sync"
)

// Turns gives each tenant a Queue of its own. In front of a Queue that all share, it keeps one tenant's backlog
// from taking more than a few places there.
type Turns struct {
	atOnce, longest int
	what            string

	mu sync.Mutex
	// tenants has only those with work that runs or waits.
	tenants map[string]*tenantQueue
}

type tenantQueue struct {
	*Queue
	users int
}

// NewTurns takes the name of the work, in the plural.
func NewTurns(atOnce, longest int, what string) *Turns {
	return &Turns{
		atOnce: atOnce, longest: longest, tenants: map[string]*tenantQueue{},
		what: fmt.Sprintf("%s of this tenant are waiting on this node, which takes %d", what, longest),
	}
}

// Run runs work in the tenant's turn, or fails with an Overloaded fault.
func (t *Turns) Run(ctx context.Context, tenantID string, work func() error) error {
	queue := t.join(tenantID)
	defer t.leave(tenantID)
	return queue.Run(ctx, work)
}

// Length is how much of a tenant's work runs or waits.
func (t *Turns) Length(tenantID string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if queue := t.tenants[tenantID]; queue != nil {
		return int(queue.length.Load())
	}
	return 0
}

func (t *Turns) join(tenantID string) *Queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	queue := t.tenants[tenantID]
	if queue == nil {
		queue = &tenantQueue{Queue: NewQueueOf(t.atOnce, t.longest, t.what)}
		t.tenants[tenantID] = queue
	}
	queue.users++
	return queue.Queue
}

func (t *Turns) leave(tenantID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	queue := t.tenants[tenantID]
	if queue.users--; queue.users == 0 {
		delete(t.tenants, tenantID)
	}
}
