package catalog

import (
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/ceiling"
)

// Ceilings are the most that one tenant may have.
type Ceilings struct{ Plans, Keys int }

func (s *Store) requireRoomForPlan(e edit) error {
	var plans int64
	if err := e.in("plans").Count(&plans).Error; err != nil || plans < int64(s.ceilings.Plans) {
		return err
	}
	return ceiling.Reached("TENANT_PLANS", s.ceilings.Plans, "plans")
}

// requireRoomForKey asks the cache, since counting rows for each new key would be quadratic. Keys made
// at the same moment can thus pass the ceiling by a few.
func (s *Store) requireRoomForKey(tenantID string) error {
	if s.cache.keyCount(tenantID).Load() < int64(s.ceilings.Keys) {
		return nil
	}
	return ceiling.Reached("TENANT_KEYS", s.ceilings.Keys, "API keys that are not revoked")
}

func (c *Cache) keyCount(tenantID string) *atomic.Int64 {
	count, _ := c.keyCounts.LoadOrStore(tenantID, new(atomic.Int64))
	return count.(*atomic.Int64)
}

func (c *Cache) countKey(key *cachedKey, change int64) {
	if !key.revoked {
		c.keyCount(key.TenantID).Add(change)
	}
}
