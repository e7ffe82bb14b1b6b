package alerting

import (
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// channelIDs lists a tenant's channels. An incident has to know exactly which of them it has told.
func channelIDs(tx *gorm.DB, tenantID string) (ids []string, err error) {
	err = database.OfTenant(tx, "channels", tenantID).Order("id").Pluck("id", &ids).Error
	return ids, err
}
