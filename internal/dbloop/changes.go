package dbloop

import (
	"sync"
	"sync/atomic"
)

// maxPerStripe bounds the waiting changes to about a million, for a flood or a long outage of the database.
const maxPerStripe = 4096

// Change says that something in the counter store must be copied to the database.
type Change[T any] struct {
	TenantID string
	// ID is a digest. Of the changes with one ID, the last stands for all.
	ID   [16]byte
	What T
	// Readings is how many coming flushes must read it.
	Readings int
}

// Changes holds what checks have changed until it is saved, with tenants taking turns. The zero value is ready for use.
type Changes[T any] struct {
	stripes [256]stripe[T]
	dropped atomic.Uint64
	// Only flushes use the backlog.
	backlog backlog[T]
}

type stripe[T any] struct {
	sync.Mutex
	byTenant map[string]map[[16]byte]*Change[T]
	size     int
}

// Add never blocks for long, so a check may call it.
func (c *Changes[T]) Add(change Change[T]) { c.add(&change, true) }

func (c *Changes[T]) add(change *Change[T], latest bool) {
	s := &c.stripes[change.ID[0]]
	s.Lock()
	defer s.Unlock()
	own := s.byTenant[change.TenantID]
	switch waiting := own[change.ID]; {
	case waiting != nil:
		if waiting.Readings = max(waiting.Readings, change.Readings); latest {
			waiting.What = change.What
		}
	case s.hasRoomFor(len(own)):
		s.insert(*change)
	default:
		c.dropped.Add(1)
	}
}

// TakeDropped returns how many changes have found no room since it was last called.
func (c *Changes[T]) TakeDropped() uint64 { return c.dropped.Swap(0) }

// hasRoomFor takes how many changes a tenant has in the stripe. A full stripe still takes those of a tenant that has
// less than an equal share, up to twice its size, so that one tenant's flood drops nothing of another's.
func (s *stripe[T]) hasRoomFor(held int) bool {
	return s.size < maxPerStripe || s.size < 2*maxPerStripe && held*len(s.byTenant) < maxPerStripe
}

func (s *stripe[T]) insert(change Change[T]) {
	if s.byTenant == nil {
		s.byTenant = map[string]map[[16]byte]*Change[T]{}
	}
	if s.byTenant[change.TenantID] == nil {
		s.byTenant[change.TenantID] = map[[16]byte]*Change[T]{}
	}
	s.byTenant[change.TenantID][change.ID] = &change
	s.size++
}

// take returns the changes of each tenant that is not to wait. Those that must be read again stay, with one reading fewer.
func (c *Changes[T]) take(waits func(tenantID string) bool) map[string][]Change[T] {
	taken := map[string][]Change[T]{}
	for i := range c.stripes {
		for _, own := range c.stripes[i].take(waits) {
			for _, change := range own {
				taken[change.TenantID] = append(taken[change.TenantID], *change)
				if change.Readings--; change.Readings > 0 {
					c.add(change, false)
				}
			}
		}
	}
	return taken
}

func (s *stripe[T]) take(waits func(tenantID string) bool) (taken []map[[16]byte]*Change[T]) {
	s.Lock()
	defer s.Unlock()
	for tenantID, own := range s.byTenant {
		if !waits(tenantID) {
			taken, s.size = append(taken, own), s.size-len(own)
			delete(s.byTenant, tenantID)
		}
	}
	return taken
}
