package tenant

import (
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// mostRows is how many of each a tenant may have.
var mostRows = map[string]int64{"tokens": 1000, "invitations": 1000, "members": 10_000}

// requireRoom takes no lock, so calls at the same moment can pass the limit by a few.
func requireRoom(tx *gorm.DB, table, tenantID string) error {
	var rows int64
	if err := database.OfTenant(tx, table, tenantID).Count(&rows).Error; err != nil || rows < mostRows[table] {
		return err
	}
	return fault.New(fault.Conflict, "a tenant may have at most %d %s; remove one first", mostRows[table], table)
}
