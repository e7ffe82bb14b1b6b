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
)

func (s *Service) subjectsExpiredAt() time.Time {
	return s.now().Add(-s.config.DecisionLog.Retention())
}

func (s *Service) expire(ctx context.Context) error {
	db, erase := s.config.DB, func(rows *gorm.DB) *gorm.DB { return rows.Update("subjects", nil) }
	return errors.Join(
		db.ChangeAll(ctx, "incidents", "id", gorm.Expr("subjects IS NOT NULL AND started_at <= ?", s.subjectsExpiredAt()), erase),
		db.DeleteAll(ctx, "incidents", "id", gorm.Expr("ended_at < ?", s.now().AddDate(0, -incidentMonths, 0))),
		// The extra day is for a node that lost the database before it could save a crossing.
		db.DeleteAll(ctx, "quota_marks", "id", gorm.Expr("period_end < ?", s.now().Add(-day))),
	)
}
