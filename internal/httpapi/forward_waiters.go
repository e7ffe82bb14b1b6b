package httpapi

import (
	"sync"
	"sync/atomic"
)

// waiters bounds the forwarded requests that are sitting out a wait. A tenant gets a place only while it
// holds fewer than are free: alone it can take half, and the next tenant half of the rest. It has no lock,
// which would let one tenant's requests hold up another's.
type waiters struct {
	free atomic.Int64
	held sync.Map // tenant id → *atomic.Int64
}

func newWaiters(places uint) *waiters {
	w := &waiters{}
	w.free.Store(int64(places))
	return w
}

func (w *waiters) heldBy(tenantID string) *atomic.Int64 {
	held, ok := w.held.Load(tenantID)
	if !ok {
		held, _ = w.held.LoadOrStore(tenantID, new(atomic.Int64))
	}
	return held.(*atomic.Int64)
}

// enter takes a place first and looks afterwards, so that requests which race never get too many.
func (w *waiters) enter(tenantID string) bool {
	if held, free := w.heldBy(tenantID).Add(1)-1, w.free.Add(-1)+1; held < free {
		return true
	}
	w.leave(tenantID)
	return false
}

func (w *waiters) leave(tenantID string) {
	w.heldBy(tenantID).Add(-1)
	w.free.Add(1)
}
