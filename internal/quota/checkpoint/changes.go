package checkpoint

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// maxPerStripe bounds the waiting counters to about a million, for a long outage of the database.
const maxPerStripe = 4096

// counter names a calendar counter and its owner.
type counter struct {
	tenantID, owner string
	id              limiter.ID
}

func counterOf(holder *catalog.Holder, claim *limiter.Claim) counter {
	return counter{tenantID: holder.TenantID, owner: holder.OwnerOf(claim), id: claim.Counter}
}

// changes holds the counters that have changed, each with the number of coming flushes that must read it from Redis.
type changes struct {
	stripes [256]struct {
		sync.Mutex
		readings map[counter]int
	}
	dropped atomic.Uint64
}

func (c *changes) add(changed counter, readings int) {
	stripe := &c.stripes[changed.id[0]]
	stripe.Lock()
	defer stripe.Unlock()
	switch due := stripe.readings[changed]; {
	case due >= readings:
	case due == 0 && len(stripe.readings) >= maxPerStripe:
		c.dropped.Add(1)
	case stripe.readings == nil:
		stripe.readings = map[counter]int{changed: readings}
	default:
		stripe.readings[changed] = readings
	}
}

// take returns the counters for this flush. Those that must be read again stay, with one reading fewer.
func (c *changes) take() map[counter]int {
	due := map[counter]int{}
	for i := range c.stripes {
		stripe := &c.stripes[i]
		stripe.Lock()
		taken := stripe.readings
		stripe.readings = nil
		stripe.Unlock()
		for changed, readings := range taken {
			due[changed] = readings
			c.add(changed, readings-1)
		}
	}
	return due
}

// inKeyOrder keeps each tenant's counters together.
func inKeyOrder(due map[counter]int) []counter {
	return slices.SortedFunc(maps.Keys(due), compareCounters)
}

func compareCounters(a, b counter) int {
	return cmp.Or(cmp.Compare(a.tenantID, b.tenantID), bytes.Compare(a.id[:], b.id[:]))
}
