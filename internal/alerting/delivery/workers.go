package delivery

import "sync"

const (
	maxWorkers = 1000
	// A tenant has a worker for each of its channels, and can never hold more than a tenth of all.
	maxTenantWorkers = maxChannels
)

// workers shares out this node's sends. A channel has one at a time, so a slow one holds up only itself.
type workers struct {
	mu       sync.Mutex
	channels map[string]bool
	tenants  map[string]int
}

func newWorkers() *workers { return &workers{channels: map[string]bool{}, tenants: map[string]int{}} }

func (w *workers) take(c candidate) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.channels[c.ChannelID] || w.tenants[c.TenantID] >= maxTenantWorkers || len(w.channels) >= maxWorkers {
		return false
	}
	w.channels[c.ChannelID] = true
	w.tenants[c.TenantID]++
	return true
}

func (w *workers) release(c candidate) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.channels, c.ChannelID)
	if w.tenants[c.TenantID]--; w.tenants[c.TenantID] == 0 {
		delete(w.tenants, c.TenantID)
	}
}
