package catalog

import (
	"fmt"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/ceiling"
)

// Ceilings are the most that one tenant may have.
type Ceilings struct{ Plans, PlanBytes, Keys int }

// requireRoomForPlan lets a plan shrink even if its tenant is over a ceiling, as one is after the operator has lowered it.
// A plan is measured by its stored JSON, since the memory that it takes once compiled is in proportion to that.
func (s *Store) requireRoomForPlan(e edit, present, next *versionRow) error {
	growth := len(next.Spec) - len(present.Spec)
	if growth <= 0 {
		return nil
	}
	var used struct{ Plans, Bytes int }
	err := e.in("plans").Joins("JOIN plan_versions v USING (tenant_id, name, version)").
		Select("COUNT(*) AS plans, COALESCE(SUM(OCTET_LENGTH(v.spec)), 0) AS bytes").Scan(&used).Error
	switch {
	case err != nil:
		return err
	case present.Version == 0 && used.Plans >= s.ceilings.Plans:
		return ceiling.Reached("TENANT_PLANS", s.ceilings.Plans, "plans")
	case used.Bytes+growth > s.ceilings.PlanBytes:
		return ceiling.Reached("TENANT_PLAN_BYTES", s.ceilings.PlanBytes, fmt.Sprintf("bytes of plans, and this save would make %d", used.Bytes+growth))
	}
	return nil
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
