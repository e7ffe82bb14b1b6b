package quota

import (
	"sync"
	"sync/atomic"
)

// placeBytes is how much of a check's text one place stands for, so that the places bound memory too.
const placeBytes = 2 << 10

// handoffRoom bounds the checks that wait for the queue. A tenant gets in only while it holds fewer places than are
// free: alone it can take half, and the next tenant half of the rest.
type handoffRoom struct {
	mu   sync.Mutex
	free int
	held map[string]int
}

// place is one check's part of the room. It is taken until the check has been answered, the courier has let go of
// its record, and its charge is back if it has to be.
type place struct {
	room     *handoffRoom
	tenantID string
	size     int
	holders  atomic.Int32
}

func newHandoffRoom(places int) *handoffRoom {
	return &handoffRoom{free: places, held: map[string]int{}}
}

func placesFor(r *request) int {
	bytes := len(r.User) + len(r.Method) + len(r.Endpoint.Cased())
	for name, value := range r.Attrs {
		bytes += len(name) + len(value)
	}
	for name := range r.Units {
		bytes += len(name)
	}
	return 1 + bytes/placeBytes
}

// enter returns a place with one holder, or nil.
func (r *handoffRoom) enter(tenantID string, size int) *place {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[tenantID]+size > r.free {
		return nil
	}
	r.held[tenantID], r.free = r.held[tenantID]+size, r.free-size
	p := &place{room: r, tenantID: tenantID, size: size}
	p.hold()
	return p
}

func (p *place) hold() { p.holders.Add(1) }

func (p *place) release() {
	if p.holders.Add(-1) > 0 {
		return
	}
	r := p.room
	r.mu.Lock()
	defer r.mu.Unlock()
	r.free += p.size
	if r.held[p.tenantID] -= p.size; r.held[p.tenantID] == 0 {
		delete(r.held, p.tenantID)
	}
}
