package decisionlog

import (
	"cmp"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
)

const (
	decisionsTable = "decisions"
	talliesTable   = "subject_tallies"
)

// tenantRows is what one flush saves for one tenant. Writing it a second time changes nothing.
type tenantRows struct {
	tenantID  string
	decisions []decisionRow
	tallies   []tallyRow
	trim      []resultKind
}

func (t *tenantRows) size() int { return len(t.decisions) + len(t.tallies) }

func writeTenants(tx *gorm.DB, tenants []tenantRows) error {
	tenants, err := database.WithoutDeletedTenants(tx, tenants, func(t tenantRows) string { return t.tenantID })
	if err != nil {
		return err
	}
	// Nodes that take their locks in one order cannot deadlock.
	slices.SortFunc(tenants, func(a, b tenantRows) int { return cmp.Compare(a.tenantID, b.tenantID) })
	var all tenantRows
	for i := range tenants {
		all.decisions, all.tallies = append(all.decisions, tenants[i].decisions...), append(all.tallies, tenants[i].tallies...)
	}
	if err = database.Insert(tx, decisionsTable, all.decisions, clause.OnConflict{DoNothing: true}); err == nil {
		err = saveTallies(tx, all.tallies)
	}
	for i := 0; i < len(tenants) && err == nil; i++ {
		err = tenants[i].deleteSurplus(tx)
	}
	return err
}

func (t *tenantRows) deleteSurplus(tx *gorm.DB) error {
	for _, l := range t.trim {
		ofResult := func() *gorm.DB {
			return database.OfTenant(tx, decisionsTable, t.tenantID).Where("result = ?", l.result)
		}
		firstSurplus := ofResult().Select("id").Order("id DESC").Offset(l.rows).Limit(1)
		if err := ofResult().Where("id <= (?)", firstSurplus).Delete(nil).Error; err != nil {
			return err
		}
	}
	return nil
}

func saveTallies(tx *gorm.DB, rows []tallyRow) error {
	return database.Insert(tx, talliesTable, rows, database.Upsert("tenant_id, id", "", "tally"))
}
