package catalog

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Ceilings are the most that one tenant may have.
type Ceilings struct{ Plans, PlanBytes, HistoryBytes, Keys, TermsBytes int }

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
	if s.cache.totalsOf(tenantID).keys.Load() < int64(s.ceilings.Keys) {
		return nil
	}
	return ceiling.Reached("TENANT_KEYS", s.ceilings.Keys, "API keys that are not revoked")
}

// requireRoomForOwner follows the insert of a new owner. The cache lacks the owners without keys, so it counts rows,
// but only for every thousandth.
func (s *Store) requireRoomForOwner(e edit) error {
	uncounted := &s.cache.totalsOf(e.tenantID).ownersUncounted
	if uncounted.Add(-1) >= 0 {
		return nil
	}
	var owners int64
	if err := e.in("owners").Count(&owners).Error; err != nil {
		return err
	}
	if owners > int64(s.ceilings.Keys) {
		return ceiling.Reached("TENANT_KEYS", s.ceilings.Keys, "owners with terms")
	}
	uncounted.Store(min(int64(s.ceilings.Keys)-owners, 1000))
	return nil
}

// requireRoomForTerms asks the cache too. It always lets an owner's terms shrink, and lets an owner be suspended.
func (s *Store) requireRoomForTerms(e edit, name string, present, next plan.Terms) error {
	growth := int64(weightOf(next) - weightOf(present))
	if metaGrowth := int64(len(next.Meta) - len(present.Meta)); metaGrowth != 0 {
		var copies int64
		if err := e.keysOf(name).Where("meta <> ''").Count(&copies).Error; err != nil {
			return err
		}
		growth += copies * metaGrowth
	}
	return s.requireRoomForBytes(e, growth)
}

func weightOf(terms plan.Terms) int {
	terms.Suspended = false
	text, _ := wire.Encode(terms) // they were decoded from JSON
	return len(text)
}

// requireRoomForKeyTerms always lets a key's terms shrink, and lets a key be disabled.
func (s *Store) requireRoomForKeyTerms(e edit, present, next *Key) error {
	before, errBefore := e.weightOfKey(present)
	after, errAfter := e.weightOfKey(next)
	return cmp.Or(errBefore, errAfter, s.requireRoomForBytes(e, int64(after-before)), s.requireRoomForTermsOf(e, next.Owner))
}

// weightOfKey includes the owner's meta if the key has its own, since the cache then keeps the two merged.
func (r tenantRows) weightOfKey(key *Key) (int, error) {
	if len(key.Meta) == 0 {
		return key.termsBytes(), nil
	}
	var row ownerRow
	if err := r.owner(key.Owner).Find(&row).Error; err != nil || row.Name == "" {
		return key.termsBytes(), err
	}
	owner, err := row.decode()
	return key.termsBytes() + len(owner.Meta), err
}

func (s *Store) requireRoomForBytes(e edit, growth int64) error {
	if growth <= 0 || s.cache.totalsOf(e.tenantID).termsBytes.Load()+growth <= int64(s.ceilings.TermsBytes) {
		return nil
	}
	return s.termsCeiling()
}

// requireRoomForTermsOf is for a key that may be its owner's first, which brings the owner's terms into the cache.
func (s *Store) requireRoomForTermsOf(e edit, owner string) error {
	if s.cache.totalsOf(e.tenantID).termsBytes.Load() < int64(s.ceilings.TermsBytes) {
		return nil
	}
	var uncached int64
	err := e.owner(owner).Where("NOT EXISTS (?)", e.in("api_keys").Where("owner = ?", owner).Select("1")).Count(&uncached).Error
	if err != nil || uncached == 0 {
		return err
	}
	return s.termsCeiling()
}

func (s *Store) termsCeiling() error {
	return ceiling.Reached("TENANT_TERMS_BYTES", s.ceilings.TermsBytes, "bytes of terms for its keys and their owners")
}

// totals is how much of one tenant's the cache holds.
type totals struct {
	keys, revokedKeys, termsBytes atomic.Int64
	// ownersUncounted is how many owners this node may add before it counts them again.
	ownersUncounted atomic.Int64
}

func (c *Cache) totalsOf(tenantID string) *totals {
	found, ok := c.totals.Load(tenantID)
	if !ok {
		found, _ = c.totals.LoadOrStore(tenantID, new(totals))
	}
	return found.(*totals)
}

func (c *Cache) countKey(key *cachedKey, change int64) {
	if totals := c.totalsOf(key.TenantID); key.revoked() {
		totals.revokedKeys.Add(change)
	} else {
		totals.keys.Add(change)
	}
}

func (c *Cache) countTerms(name ownerName, owner *cachedOwner, bytes int) {
	c.totalsOf(name.TenantID).termsBytes.Add(int64(bytes) - int64(owner.storedBytes))
	owner.storedBytes = int32(bytes)
}
