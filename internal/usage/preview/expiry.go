package preview

import (
	"context"
	"math"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// oldest is the first moment that a preview may use. It is one blockSpan inside the retention, so that a block
// which ends after it holds no expired check.
func (s *Store) oldest() int64 {
	if s.config.Retention == 0 {
		return math.MaxInt64
	}
	return s.config.Now().Add(-s.config.Retention).UnixMicro() + blockSpan
}

// expire works on all tenants, in small transactions. Any number of nodes may do so at once.
func (s *Store) expire(ctx context.Context) error {
	oldest := s.oldest()
	// This comes first. Otherwise, were the retention raised later, the deleted time would pass for time without checks.
	err := s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Exec("DELETE FROM recorders WHERE saved_until < ?", oldest).Error; err != nil {
			return err
		}
		return tx.Exec("UPDATE recorders SET since = ? WHERE since < ?", oldest, oldest).Error
	})
	if err != nil {
		return err
	}
	return s.config.DB.DeleteAll(ctx, table, "tenant_id, id", gorm.Expr("ends_at < ?", oldest))
}

// trimDue trims only a few tenants each flush, so that saving is not held up.
func (s *Store) trimDue(ctx context.Context) error {
	turns := 16
	for tenantID := range s.dueForTrim {
		if err := s.config.DB.Write(ctx, func(tx *gorm.DB) error { return s.trim(tx, tenantID) }); err != nil {
			return err
		}
		delete(s.dueForTrim, tenantID)
		if turns--; turns == 0 {
			break
		}
	}
	return nil
}

// trim deletes a tenant's oldest blocks, down to the bounds. It first deletes the blocks that lie within another
// node's gap: no preview can use them, and they would push out ones that it can.
func (s *Store) trim(tx *gorm.DB, tenantID string) error {
	if err := deleteWithinGaps(tx, tenantID); err != nil {
		return err
	}
	var plans []string
	err := database.OfTenant(tx, table, tenantID).Group("plan").Having("SUM(weight) > ?", s.config.Bounds.PlanKept).Pluck("plan", &plans).Error
	for i := 0; i < len(plans) && err == nil; i++ {
		err = s.keepNewest(tx, tenantID, plans[i], s.config.Bounds.PlanKept)
	}
	if err != nil {
		return err
	}
	return s.keepNewest(tx, tenantID, everyPlan, s.config.Bounds.TenantKept)
}

func rowsOf(tx *gorm.DB, tenantID, plan string) *gorm.DB {
	rows := database.OfTenant(tx, table, tenantID)
	if plan == everyPlan {
		return rows
	}
	return rows.Where("plan = ?", plan)
}

// keepNewest deletes all but the newest blocks, up to a weight. It saves a gap for the deleted time, because a
// remaining block may reach back into it, and would pass for all of that time's checks.
func (s *Store) keepNewest(tx *gorm.DB, tenantID, plan string, weight int64) error {
	running := rowsOf(tx, tenantID, plan).Where(isBlock).Select("ends_at, SUM(weight) OVER (ORDER BY ends_at DESC) AS total")
	var newestDeleted int64
	err := tx.Table("(?) AS running", running).Where("total > ?", weight).Select("COALESCE(MAX(ends_at), 0)").Scan(&newestDeleted).Error
	if err != nil || newestDeleted == 0 {
		return err
	}
	if err := rowsOf(tx, tenantID, plan).Where("ends_at <= ?", newestDeleted).Delete(nil).Error; err != nil {
		return err
	}
	gap := s.withID(gapRow(tenantID, plan, interval{0, newestDeleted}))
	return tx.Create(&gap).Error
}
