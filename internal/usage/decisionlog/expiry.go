package decisionlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// minutesKept is how long the rejected subjects of an hour stay readable by the minute, before they are rolled up.
const minutesKept = 2 * time.Hour

// tenantsPerExpiry is how many tenants share the statements that delete old rows.
const tenantsPerExpiry = 100

// expireAndRollUp may run on any number of nodes at once.
func (s *Store) expireAndRollUp(ctx context.Context) error {
	oldest := s.oldestID()
	return errors.Join(s.expire(ctx, decisionsTable, oldest), s.expire(ctx, talliesTable, oldest), s.rollUp(ctx))
}

func (s *Store) expire(ctx context.Context, table, oldest string) error {
	tenantIDs, failure := s.tenantsWith(ctx, table, gorm.Expr("id < ?", oldest))
	for some := range slices.Chunk(tenantIDs, tenantsPerExpiry) {
		failure = cmp.Or(failure, s.db.DeleteAll(ctx, table, "tenant_id, id", gorm.Expr("tenant_id IN ? AND id < ?", some, oldest)))
	}
	return failure
}

// rollUp replaces old minutes by their hours, one rule's hour at a time.
func (s *Store) rollUp(ctx context.Context) error {
	due := gorm.Expr("seconds = ? AND id < ?", seconds(time.Minute), firstID(s.now().Add(-minutesKept).Truncate(time.Hour)))
	return s.eachTenant(ctx, talliesTable, due, func(tenantID string) error {
		return s.db.WriteWhile(ctx, func(tx *gorm.DB) (bool, error) {
			var first tallyRow
			found := database.OfTenant(tx, talliesTable, tenantID).Select("id, plan, rule").Where(due).Order("id").Limit(1).Find(&first)
			if found.RowsAffected == 0 {
				return false, found.Error
			}
			hour := timeOf(first.ID).Truncate(time.Hour)
			return true, rollUpHour(tx, tenantID, tallyKey{start: hour.Unix(), plan: first.Plan, rule: first.Rule})
		})
	})
}

// rollUpHour sums only the rows that it deleted, so two nodes cannot count a minute twice.
func rollUpHour(tx *gorm.DB, tenantID string, key tallyKey) error {
	hour := time.Unix(key.start, 0)
	var minutes []string
	err := tx.Raw(`DELETE FROM subject_tallies WHERE tenant_id = ? AND seconds = ? AND id >= ? AND id < ? AND plan = ? AND rule = ?
		RETURNING tally`, tenantID, seconds(time.Minute), firstID(hour), firstID(hour.Add(time.Hour)), key.plan, key.rule).Scan(&minutes).Error
	if err != nil || len(minutes) == 0 {
		return err
	}
	sums := tallySums{}
	for _, minute := range minutes {
		if err := sums.add(key, []byte(minute)); err != nil {
			return err
		}
	}
	sums[key].prune()
	return saveTallies(tx, []tallyRow{newTallyRow(tenantID, newTallyID(key), key, time.Hour, sums[key])})
}

// eachTenant runs work for each tenant that has a row with the condition. One tenant's failure stops no other.
func (s *Store) eachTenant(ctx context.Context, table string, condition any, work func(tenantID string) error) error {
	tenantIDs, failure := s.tenantsWith(ctx, table, condition)
	for _, tenantID := range tenantIDs {
		err := work(tenantID)
		if errors.Is(err, database.ErrUnavailable) {
			return err
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

func (s *Store) tenantsWith(ctx context.Context, table string, condition any) (tenantIDs []string, err error) {
	err = s.db.Read(ctx, func(tx *gorm.DB) error {
		rows := tx.Table(table).Select("1").Where("tenant_id = tenants.id").Where(condition)
		return tx.Table("tenants").Where("EXISTS (?)", rows).Pluck("id", &tenantIDs).Error
	})
	return tenantIDs, err
}
