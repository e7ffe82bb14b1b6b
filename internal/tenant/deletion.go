package tenant

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// deletionTimeout allows for a year of usage and a hundred thousand keys.
const deletionTimeout = 50 * time.Second

// Deletion confirms that a tenant is to go.
type Deletion struct {
	// The caller's own. Required if they have one, unless passwords are turned off.
	Password string `json:"password" format:"password"`
	// The tenant's. Required in place of the password otherwise.
	Name string `json:"name"`
} // @name Deletion

// Delete removes the caller's tenant.
func (s *Service) Delete(ctx context.Context, who *Principal, deletion Deletion, from netip.Addr) error {
	if err := s.confirmDeletion(ctx, who, deletion, from); err != nil {
		return err
	}
	return s.erase(ctx, who.TenantID, func(tx *gorm.DB) error {
		// With sign-up closed and no tenant left, nobody could ever get in again.
		return tx.Where("name = ? AND NOT EXISTS (SELECT 1 FROM tenants)", firstTenant).Delete(&database.Setting{}).Error
	})
}

func (s *Service) confirmDeletion(ctx context.Context, who *Principal, deletion Deletion, from netip.Addr) error {
	p, err := s.personOf(ctx, who.SignInID)
	if err != nil {
		return err
	}
	if p.PasswordHash != "" && !s.PasswordsOff {
		_, err := s.confirm(ctx, who, "password", deletion.Password, from)
		return err
	}
	team, err := s.Tenant(ctx, who.TenantID)
	// A page shows several spaces as one.
	if err == nil && !slices.Equal(strings.Fields(deletion.Name), strings.Fields(team.Name)) {
		return fault.At("/name", "name must be %q, to confirm that this team is to go", team.Name)
	}
	return err
}

// erase removes a tenant, and asks for no confirmation. Every table's rows go with it, by their foreign keys.
// finish runs last in that transaction.
func (s *Service) erase(ctx context.Context, tenantID string, finish func(tx *gorm.DB) error) error {
	// The keys go first, and by themselves: the rest can take long, and must not hold up others' edits.
	if err := s.OnDelete(ctx, tenantID); err != nil {
		return err
	}
	var people []string
	err := s.DB.WriteWithin(ctx, deletionTimeout, func(tx *gorm.DB) error {
		if err := database.OfTenant(tx, "members", tenantID).Where("person_id IS NOT NULL").Pluck("person_id", &people).Error; err != nil {
			return err
		}
		if err := handOver(tx, database.OfTenant(tx, "members", tenantID).Select("id")); err != nil {
			return err
		}
		if err := tx.Where("id = ?", tenantID).Delete(&Tenant{}).Error; err != nil {
			return err
		}
		return finish(tx)
	})
	if err != nil {
		return err
	}
	if err := s.releasePeople(context.WithoutCancel(ctx), people); err != nil {
		s.Logger.Error("a tenant was deleted, but its members' accounts were not all tidied", "tenant", tenantID, "error", err)
	}
	return nil
}

// releasePeople deletes those who have no team left, and saves the others. It runs after a tenant's deletion, not in
// it, so that a long deletion keeps nobody from logging in to another team.
func (s *Service) releasePeople(ctx context.Context, people []string) error {
	var staying []string
	err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		among := database.AnyOf(tx, "id", people)
		if err := tx.Where(among).Where(withoutTeam).Delete(&person{}).Error; err != nil {
			return err
		}
		return tx.Model(&person{}).Where(among).Pluck("id", &staying).Error
	})
	for i := 0; i < len(staying) && err == nil; i++ {
		err = s.DB.Write(ctx, func(tx *gorm.DB) error {
			p, err := lockPerson(tx, staying[i])
			if err != nil || p.ID == "" {
				return err
			}
			return p.save(tx)
		})
	}
	return err
}
