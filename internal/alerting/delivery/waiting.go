package delivery

import (
	"cmp"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
)

// Waiting counts the notices, of all tenants, that are due and have not been tried. One that its receiver has
// refused, or that stands behind such a one, is not the server's delay.
func (s *Service) Waiting(db *gorm.DB) (waiting dbloop.Waiting, err error) {
	due := func() *gorm.DB {
		return db.Table("deliveries").Where("status = 'pending' AND attempts = 0 AND next_try_at <= ?", s.now()).
			Where(`NOT EXISTS (SELECT 1 FROM deliveries AS tried
				WHERE tried.channel_id = deliveries.channel_id AND tried.status = 'pending' AND tried.attempts > 0)`)
	}
	var oldest []time.Time
	err = cmp.Or(due().Count(&waiting.Count).Error, due().Order("next_try_at").Limit(1).Pluck("next_try_at", &oldest).Error)
	waiting.DueSince = cmp.Or(oldest...)
	return waiting, err
}
