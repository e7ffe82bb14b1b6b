package client

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	outagesBeforeStopping = 3
	probeInterval         = time.Second
)

// health stops calls from waiting for a server that is down.
type health struct {
	outages atomic.Int64

	mu        sync.Mutex
	last      error
	nextProbe time.Time
}

// admit returns the last outage, unless this call may be made.
func (h *health) admit() error {
	if h.outages.Load() < outagesBeforeStopping {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.nextProbe) {
		return h.last
	}
	h.nextProbe = time.Now().Add(probeInterval)
	return nil
}

// note takes nil for any answer that shows the server to be up, a refusal included.
func (h *health) note(outage error) {
	if outage == nil {
		h.outages.Store(0)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = outage
	if h.outages.Add(1) == outagesBeforeStopping {
		h.nextProbe = time.Now().Add(probeInterval)
	}
}
