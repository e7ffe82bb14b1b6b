package decisionlog

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
)

const (
	decisionsTable = "decisions"
	talliesTable   = "subject_tallies"
	// rowsPerInsert is small because the SQLite driver binds parameters in quadratic time.
	rowsPerInsert = 16
)

// batch is what one transaction writes. Writing it a second time changes nothing.
type batch struct {
	tenants  []tenantRows
	refusals int
}

type tenantRows struct {
	tenantID  string
	decisions []decisionRow
	tallies   []tallyRow
	trim      []lane
}

func (b *batch) size() (rows uint64) {
	for _, t := range b.tenants {
		rows += uint64(len(t.decisions) + len(t.tallies))
	}
	return rows
}

// write leaves out deleted tenants. One deleted meanwhile fails this try, and is left out of the next.
func (b *batch) write(tx *gorm.DB) error {
	var ids, live []string
	for _, t := range b.tenants {
		ids = append(ids, t.tenantID)
	}
	if err := tx.Table("tenants").Where("id IN ?", ids).Pluck("id", &live).Error; err != nil {
		return err
	}
	// Nodes that take their locks in one order cannot deadlock.
	slices.Sort(live)
	for _, id := range live {
		if err := b.tenants[slices.Index(ids, id)].write(tx); err != nil {
			return err
		}
	}
	return nil
}

func (t *tenantRows) write(tx *gorm.DB) error {
	if err := insert(tx, decisionsTable, t.decisions, clause.OnConflict{DoNothing: true}); err != nil {
		return err
	}
	if err := saveTallies(tx, t.tallies); err != nil {
		return err
	}
	for _, l := range t.trim {
		inLane := func() *gorm.DB {
			return database.OfTenant(tx, decisionsTable, t.tenantID).Where("result = ?", l.result)
		}
		firstSurplus := inLane().Select("id").Order("id DESC").Offset(l.rows).Limit(1)
		if err := inLane().Where("id <= (?)", firstSurplus).Delete(nil).Error; err != nil {
			return err
		}
	}
	return nil
}

func saveTallies(tx *gorm.DB, rows []tallyRow) error {
	return insert(tx, talliesTable, rows, clause.OnConflict{
		Columns: []clause.Column{{Name: "tenant_id"}, {Name: "id"}}, DoUpdates: clause.AssignmentColumns([]string{"tally"}),
	})
}

func insert[Row any](tx *gorm.DB, table string, rows []Row, onConflict clause.OnConflict) error {
	for some := range slices.Chunk(rows, rowsPerInsert) {
		if err := tx.Table(table).Clauses(onConflict).Create(&some).Error; err != nil {
			return err
		}
	}
	return nil
}
