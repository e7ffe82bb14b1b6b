package decisionlog

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// minutesKept is how long after its end an hour still has its minutes.
const minutesKept = 2 * time.Hour

// sweep expires and rolls up. Any number of nodes may do so at once.
func (s *Store) sweep(ctx context.Context) error {
	oldest := s.oldestID()
	return errors.Join(s.expire(ctx, decisionsTable, oldest), s.expire(ctx, talliesTable, oldest), s.rollUp(ctx))
}

// expire deletes in small transactions, since a shortened retention can end many rows at once.
func (s *Store) expire(ctx context.Context, table, oldest string) error {
	const rowsAtOnce = 2000
	return s.eachTenant(ctx, table, gorm.Expr("id < ?", oldest), func(tx *gorm.DB, tenantID string) (bool, error) {
		some := database.OfTenant(tx, table, tenantID).Select("id").Where("id < ?", oldest).Limit(rowsAtOnce)
		result := database.OfTenant(tx, table, tenantID).Where("id IN (?)", some).Delete(nil)
		return result.RowsAffected == rowsAtOnce, result.Error
	})
}

// rollUp replaces old minutes by their hours, one rule's hour at a time.
func (s *Store) rollUp(ctx context.Context) error {
	due := gorm.Expr("seconds = ? AND id < ?", seconds(time.Minute), firstID(s.now().Add(-minutesKept).Truncate(time.Hour)))
	return s.eachTenant(ctx, talliesTable, due, func(tx *gorm.DB, tenantID string) (bool, error) {
		var first tallyRow
		found := database.OfTenant(tx, talliesTable, tenantID).Select("id, plan, rule").Where(due).Order("id").Limit(1).Find(&first)
		if found.RowsAffected == 0 {
			return false, found.Error
		}
		hour := timeOf(first.ID).Truncate(time.Hour)
		return true, rollUpHour(tx, tenantID, tallyKey{start: hour.Unix(), plan: first.Plan, rule: first.Rule})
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

// eachTenant runs step for each tenant that has a row with the condition, in a new transaction for as
// long as it reports that there is more.
func (s *Store) eachTenant(ctx context.Context, table string, condition any, step func(tx *gorm.DB, tenantID string) (bool, error)) error {
	var tenantIDs []string
	failure := s.db.Read(ctx, func(tx *gorm.DB) error {
		rows := tx.Table(table).Select("1").Where("tenant_id = tenants.id").Where(condition)
		return tx.Table("tenants").Where("EXISTS (?)", rows).Pluck("id", &tenantIDs).Error
	})
	for _, tenantID := range tenantIDs {
		var err error
		for more := true; more && err == nil; {
			err = s.db.Write(ctx, func(tx *gorm.DB) (err error) {
				more, err = step(tx, tenantID)
				return err
			})
		}
		if errors.Is(err, database.ErrUnavailable) {
			return err
		}
		failure = errors.Join(failure, err)
	}
	return failure
}
