package checkpoint

import (
	"bytes"
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// maxPerStripe bounds the waiting counters to about a million, for a flood or a long outage of the database.
const maxPerStripe = 4096

// counter names a calendar counter and its owner.
type counter struct {
	tenantID, owner string
	id              limiter.ID
}

func counterOf(holder *catalog.Holder, claim *limiter.Claim) counter {
	return counter{tenantID: holder.TenantID, owner: holder.OwnerOf(claim), id: claim.Counter}
}

func compareCounters(a, b counter) int {
	return cmp.Or(cmp.Compare(a.tenantID, b.tenantID), bytes.Compare(a.id[:], b.id[:]))
}

// change is a counter that has changed, and the number of coming flushes that must read it from Redis.
type change struct {
	counter
	readings int
}

// changes holds what checks have changed, until a flush takes it.
type changes struct {
	stripes [256]stripe
	dropped atomic.Uint64
}

type stripe struct {
	sync.Mutex
	byTenant map[string]map[counter]int
	size     int
}

func (c *changes) add(changed counter, readings int) {
	s := &c.stripes[changed.id[0]]
	s.Lock()
	defer s.Unlock()
	own := s.byTenant[changed.tenantID]
	switch due := own[changed]; {
	case due >= readings:
	case due > 0:
		own[changed] = readings
	case s.hasRoomFor(len(own)):
		s.insert(changed, readings)
	default:
		c.dropped.Add(1)
	}
}

// hasRoomFor takes how many counters a tenant has in the stripe. A full stripe still takes those of a tenant that has
// less than an equal share, up to twice its size, so that one tenant's flood drops nothing of another's.
func (s *stripe) hasRoomFor(held int) bool {
	return s.size < maxPerStripe || s.size < 2*maxPerStripe && held*len(s.byTenant) < maxPerStripe
}

func (s *stripe) insert(changed counter, readings int) {
	if s.byTenant == nil {
		s.byTenant = map[string]map[counter]int{}
	}
	if s.byTenant[changed.tenantID] == nil {
		s.byTenant[changed.tenantID] = map[counter]int{}
	}
	s.byTenant[changed.tenantID][changed] = readings
	s.size++
}

// take returns the changes of each tenant that is not to wait. Those that must be read again stay, with one reading fewer.
func (c *changes) take(waits func(tenantID string) bool) map[string][]change {
	taken := map[string][]change{}
	for i := range c.stripes {
		for _, own := range c.stripes[i].take(waits) {
			for changed, readings := range own {
				taken[changed.tenantID] = append(taken[changed.tenantID], change{changed, readings})
				c.add(changed, readings-1)
			}
		}
	}
	return taken
}

func (s *stripe) take(waits func(tenantID string) bool) (taken []map[counter]int) {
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
