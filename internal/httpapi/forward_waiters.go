package httpapi

import "sync"

// waitingRoom bounds the forwarded requests that are sitting out a wait. A tenant gets a place only
// while it holds fewer than are free: alone it can take half, and the next tenant half of the rest.
type waitingRoom struct {
	mu   sync.Mutex
	free uint
	held map[string]uint // by tenant id
}

func newWaitingRoom(places uint) *waitingRoom {
	return &waitingRoom{free: places, held: map[string]uint{}}
}

func (r *waitingRoom) enter(tenantID string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[tenantID] >= r.free {
		return false
	}
	r.free--
	r.held[tenantID]++
	return true
}

func (r *waitingRoom) leave(tenantID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.free++
	if r.held[tenantID]--; r.held[tenantID] == 0 {
		delete(r.held, tenantID)
	}
}
