package catalog

import (
	"context"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
)

// TenantTerms are what the operator has set for one tenant. They are kept in the catalog because checks need them.
type TenantTerms struct {
	Suspended        bool
	SuspensionReason string
	// Ceilings has only those that take the place of a setting.
	Ceilings ceiling.Amounts `gorm:"serializer:wire"`
}

// operatorsTurn is no tenant's id. The operator must get through to suspend a tenant that has a long queue of edits.
const operatorsTurn = "operator"

// EditTenantTerms lets change alter a tenant's terms, and do whatever else belongs in the same transaction.
func (s *Store) EditTenantTerms(ctx context.Context, tenantID string, change func(tx *gorm.DB, terms *TenantTerms) error) error {
	return s.editInTurnOf(ctx, operatorsTurn, tenantID, unlessDeleting(func(e edit) error {
		var terms TenantTerms
		if err := e.tenant().Take(&terms).Error; err != nil {
			return err
		}
		if err := change(e.tx, &terms); err != nil {
			return err
		}
		if err := e.tenant().Select("*").Updates(&terms).Error; err != nil {
			return err
		}
		return e.changed(kindTenant, "")
	}))
}
