package alerting

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
)

const (
	incidentMonths = 13
	expiryInterval = time.Minute
	// expiryBatch keeps each transaction short when a million quotas end at one midnight.
	expiryBatch = 5000
)

func (s *Service) subjectsExpiredAt() time.Time {
	return s.now().Add(-s.config.DecisionLog.Retention())
}

func (s *Service) expire(ctx context.Context) error {
	erase := func(rows *gorm.DB) *gorm.DB { return rows.Update("subjects", nil) }
	remove := func(rows *gorm.DB) *gorm.DB { return rows.Delete(nil) }
	return errors.Join(
		s.inBatches(ctx, "incidents", "subjects IS NOT NULL AND started_at <= ?", s.subjectsExpiredAt(), erase),
		s.inBatches(ctx, "incidents", "ended_at < ?", s.now().AddDate(0, -incidentMonths, 0), remove),
		// The extra day is for a node that has been cut off with a crossing in hand.
		s.inBatches(ctx, "quota_marks", "period_end < ?", s.now().Add(-day), remove),
	)
}

func (s *Service) inBatches(ctx context.Context, table, condition string, cutoff time.Time, change func(*gorm.DB) *gorm.DB) (err error) {
	for changed := int64(expiryBatch); changed == expiryBatch && err == nil; {
		err = s.config.DB.Write(ctx, func(tx *gorm.DB) error {
			batch := tx.Table(table).Select("id").Where(condition, cutoff).Limit(expiryBatch)
			result := change(tx.Table(table).Where("id IN (?)", batch))
			changed = result.RowsAffected
			return result.Error
		})
	}
	return err
}
