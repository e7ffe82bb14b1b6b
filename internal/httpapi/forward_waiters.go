package httpapi

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
)

// longestWaitAtStop is well within the time that a stopping node gives to the requests under way.
const longestWaitAtStop = 10 * time.Second

var (
	errHungUp   = fault.New(fault.Unavailable, "the connection closed before the wait was over")
	errStopping = fault.New(fault.Unavailable, "this node will have stopped before the wait is over; try again")
)

// waiters bounds the forwarded requests that are sitting out a wait. A tenant gets a place only while it
// holds fewer than are free: alone it can take half, and the next tenant half of the rest. It has no lock,
// which would let one tenant's requests hold up another's.
type waiters struct {
	free atomic.Int64
	held sync.Map // tenant id → *atomic.Int64

	watchOnce sync.Once
	// stopping is closed when the server begins to shut down.
	stopping chan struct{}
}

func newWaiters(places uint) *waiters {
	w := &waiters{stopping: make(chan struct{})}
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

// watchServer finds the server in a request's context, and has it tell the waiters when it begins to shut down.
func (w *waiters) watchServer(ctx context.Context) {
	w.watchOnce.Do(func() {
		if server, ok := ctx.Value(http.ServerContextKey).(*http.Server); ok {
			server.RegisterOnShutdown(sync.OnceFunc(func() { close(w.stopping) }))
		}
	})
}

// wait returns nil once the time has passed. A stopping node refuses a wait that it cannot finish: letting the whole
// queue through early would send the app the burst that the rule is there to prevent.
func (w *waiters) wait(ctx context.Context, length time.Duration) error {
	end, over, stopping := time.Now().Add(length), time.After(length), w.stopping
	for {
		select {
		case <-over:
			return nil
		case <-ctx.Done():
			return errHungUp
		case <-stopping:
			if time.Until(end) > longestWaitAtStop {
				return errStopping
			}
			stopping = nil
		}
	}
}
