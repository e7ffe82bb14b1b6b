package catalog

import (
	"cmp"
	"fmt"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (s *Store) ceilingsOf(tenantID string) *ceiling.Tenant { return s.cache.ceilings.Tenant(tenantID) }

// requireRoomForPlan lets a plan shrink even if its tenant is over a ceiling, as one is after the operator has lowered it.
// A plan is measured by its stored JSON, since the memory that it takes once compiled is in proportion to that.
func (s *Store) requireRoomForPlan(e edit, present, next *versionRow) error {
	growth := len(next.Spec) - len(present.Spec)
	if growth <= 0 {
		return nil
	}
	used, err := e.plansInForce()
	switch ceilings := s.ceilingsOf(e.tenantID); {
	case err != nil:
		return err
	case present.Version == 0 && used.Plans >= ceilings.Most(ceiling.Plans):
		return ceilings.Reached(ceiling.Plans, "plans")
	case used.Bytes+growth > ceilings.Most(ceiling.PlanBytes):
		return ceilings.Reached(ceiling.PlanBytes, fmt.Sprintf("bytes of plans, and this save would make %d", used.Bytes+growth))
	}
	return nil
}

type planTotals struct{ Plans, Bytes int }

func (r tenantRows) plansInForce() (used planTotals, err error) {
	err = r.in("plans").Joins("JOIN plan_versions v USING (tenant_id, name, version)").
		Select("COUNT(*) AS plans, COALESCE(SUM(OCTET_LENGTH(v.spec)), 0) AS bytes").Scan(&used).Error
	return used, err
}

// requireRoomForKey asks the cache, since counting rows for each new key would be quadratic. Keys made
// at the same moment can thus pass the ceiling by a few.
func (s *Store) requireRoomForKey(tenantID string) error {
	ceilings := s.ceilingsOf(tenantID)
	if s.cache.tenant(tenantID).keys.Load() < int64(ceilings.Most(ceiling.Keys)) {
		return nil
	}
	return ceilings.Reached(ceiling.Keys, "API keys that are not revoked")
}

// requireRoomForOwner follows the insert of a new owner. The cache lacks the owners without keys, so it counts rows,
// but only for every thousandth.
func (s *Store) requireRoomForOwner(e edit) error {
	uncounted := &s.cache.tenant(e.tenantID).ownersUncounted
	if uncounted.Add(-1) >= 0 {
		return nil
	}
	var owners int64
	if err := e.in("owners").Count(&owners).Error; err != nil {
		return err
	}
	ceilings := s.ceilingsOf(e.tenantID)
	room := int64(ceilings.Most(ceiling.Keys)) - owners
	if room < 0 {
		return ceilings.Reached(ceiling.Keys, "owners with terms")
	}
	uncounted.Store(min(room, 1000))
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
	if growth <= 0 || growth <= s.roomForTerms(e.tenantID) {
		return nil
	}
	return s.termsCeiling(e.tenantID)
}

// requireRoomForTermsOf is for a key that may be its owner's first, which brings the owner's terms into the cache.
func (s *Store) requireRoomForTermsOf(e edit, owner string) error {
	if s.roomForTerms(e.tenantID) > 0 {
		return nil
	}
	var uncached int64
	err := e.owner(owner).Where("NOT EXISTS (?)", e.in("api_keys").Where("owner = ?", owner).Select("1")).Count(&uncached).Error
	if err != nil || uncached == 0 {
		return err
	}
	return s.termsCeiling(e.tenantID)
}

func (s *Store) roomForTerms(tenantID string) int64 {
	return int64(s.ceilingsOf(tenantID).Most(ceiling.TermsBytes)) - s.cache.tenant(tenantID).termsBytes.Load()
}

func (s *Store) termsCeiling(tenantID string) error {
	return s.ceilingsOf(tenantID).Reached(ceiling.TermsBytes, "bytes of terms for its keys and their owners")
}

// Use is how much a tenant has of what the catalog's ceilings bound.
func (s *Store) Use(db *gorm.DB, tenantID string) (ceiling.Amounts, error) {
	rows, cached := tenantRows{tx: db, tenantID: tenantID}, s.cache.tenant(tenantID)
	var history int
	plans, err := rows.plansInForce()
	err = cmp.Or(err, rows.earlierVersions().Select("COALESCE(SUM("+versionBytes+"), 0)").Scan(&history).Error)
	return ceiling.Amounts{
		ceiling.Plans: plans.Plans, ceiling.PlanBytes: plans.Bytes, ceiling.HistoryBytes: history,
		ceiling.Keys: int(cached.keys.Load()), ceiling.TermsBytes: int(cached.termsBytes.Load()),
	}, err
}
