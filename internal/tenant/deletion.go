package tenant

import (
	"context"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// deletionTimeout allows for a year of usage and a hundred thousand keys.
const deletionTimeout = 50 * time.Second

// Deletion confirms that a tenant is to go.
type Deletion struct {
	// The caller's own.
	Password string `json:"password" validate:"required" format:"password"`
} // @name Deletion

// Delete removes a tenant. Every table's rows go with it, by their foreign keys.
func (s *Service) Delete(ctx context.Context, who *Principal, deletion Deletion, from netip.Addr) error {
	if _, err := s.confirm(ctx, who, "password", deletion.Password, from); err != nil {
		return err
	}
	// The keys go first, and by themselves: the rest can take long, and must not hold up others' edits.
	if err := s.OnDelete(ctx, who.TenantID); err != nil {
		return err
	}
	return s.DB.WriteWithin(ctx, deletionTimeout, func(tx *gorm.DB) error {
		if err := tx.Where("id = ?", who.TenantID).Delete(&Tenant{}).Error; err != nil {
			return err
		}
		// With sign-up closed and no tenant left, nobody could ever get in again.
		return tx.Where("name = ? AND NOT EXISTS (SELECT 1 FROM tenants)", firstTenant).Delete(&database.Setting{}).Error
	})
}
