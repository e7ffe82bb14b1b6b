package checkpoint

import (
	"slices"
	"strings"
)

// backlog holds the changes that flushes have taken and not yet saved. Tenants take turns at it, so a tenant with a few
// changes waits for one batch of each tenant that has many, and never for all of them.
type backlog struct {
	byTenant map[string][]change
	// turns lists the tenants of byTenant, the next first.
	turns []string
}

// refill takes new changes only of the tenants that have none here. The others' wait where they are, where a counter
// that changes again takes no more room.
func (b *backlog) refill(from *changes) {
	if b.byTenant == nil {
		b.byTenant = map[string][]change{}
	}
	for tenantID, taken := range from.take(func(tenantID string) bool { return b.byTenant[tenantID] != nil }) {
		// Redis is asked once for each owner in a batch.
		slices.SortStableFunc(taken, func(a, b change) int { return strings.Compare(a.owner, b.owner) })
		b.byTenant[tenantID], b.turns = taken, append(b.turns, tenantID)
	}
}

// nextBatch is empty when nothing is left.
func (b *backlog) nextBatch() (batch []change) {
	for len(b.turns) > 0 && len(batch) < batchSize {
		tenantID := b.turns[0]
		own := b.byTenant[tenantID]
		count := min(len(own), batchSize)
		if len(batch)+count > batchSize {
			break
		}
		batch, b.turns = append(batch, own[:count]...), b.turns[1:]
		if count == len(own) {
			delete(b.byTenant, tenantID)
		} else {
			b.byTenant[tenantID], b.turns = own[count:], append(b.turns, tenantID)
		}
	}
	return batch
}
