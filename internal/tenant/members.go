package tenant

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Member is a person in a tenant.
type Member struct {
	ID           string `json:"id" validate:"required"`
	TenantID     string `json:"-"`
	Email        string `json:"email" validate:"required"`
	PasswordHash string `json:"-"`
	// Resets counts the password resets. It is part of the names of the sign-in throttles, so a reset starts them again.
	Resets    int64     `json:"-"`
	Role      Role      `json:"role" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
} // @name Member

// RoleChange gives a member another role.
type RoleChange struct {
	Role Role `json:"role" validate:"required"`
} // @name RoleChange

func (r Role) validate() error {
	if !slices.Contains(roles, r) {
		return fault.At("/role", "role must be owner, editor or viewer")
	}
	return nil
}

// Members lists a tenant's members, the newest first.
func (s *Service) Members(ctx context.Context, tenantID string, page wire.Page) (wire.List[Member], error) {
	return database.ListNewest(ctx, s.DB, "members", tenantID, page, func(m *Member) string { return m.ID })
}

// SetRole takes hold at the member's next request.
func (s *Service) SetRole(ctx context.Context, edit wire.Edit, change RoleChange) (Member, error) {
	if err := change.Role.validate(); err != nil {
		return Member{}, err
	}
	return s.changeMember(ctx, edit.TenantID, edit.ID, change.Role, func(row *gorm.DB) error { return row.Update("role", change.Role).Error })
}

// RemoveMember deletes a member's account, and so ends their sign-ins. Anyone may remove themselves.
func (s *Service) RemoveMember(ctx context.Context, who *Principal, id string) (Member, error) {
	if err := who.mayRemove(id); err != nil {
		return Member{}, err
	}
	return s.changeMember(ctx, who.TenantID, id, "", func(row *gorm.DB) error { return row.Delete(nil).Error })
}

func (p *Principal) mayRemove(memberID string) error {
	if memberID == p.MemberID {
		return nil
	}
	return p.Require(Owner)
}

// TryRemoval says what a member would leave behind.
func (s *Service) TryRemoval(ctx context.Context, who *Principal, id string) (warned wire.Warned, err error) {
	if err := who.mayRemove(id); err != nil {
		return warned, err
	}
	var tokens []string
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		var member Member
		if err := database.Found(memberRow(db, who.TenantID, id).Take(&member), "member", id); err != nil {
			return err
		}
		if err := requireAnotherOwner(db, &member); err != nil {
			return err
		}
		return database.OfTenant(db, "tokens", who.TenantID).Where("created_by = ?", member.Email).Order("id").Pluck("name", &tokens).Error
	})
	for _, name := range tokens {
		warned.Warn("", "the management token %q, which this member made, goes on working; revoke it if they still have its secret", name)
	}
	return warned, err
}

// changeMember applies change to a member's row, unless that leaves no owner. next is the new role, or empty for a removal.
func (s *Service) changeMember(ctx context.Context, tenantID, id string, next Role, change func(row *gorm.DB) error) (member Member, err error) {
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		// The tenant's row is the lock that stops two owners from each leaving the other as the last.
		if err := tx.Exec("UPDATE tenants SET name = name WHERE id = ?", tenantID).Error; err != nil {
			return err
		}
		if err := database.Found(memberRow(tx, tenantID, id).Take(&member), "member", id); err != nil {
			return err
		}
		if member.Role == Owner && next != Owner {
			if err := stepDown(tx, &member); err != nil {
				return err
			}
		}
		member.Role = cmp.Or(next, member.Role)
		if err := audit.Record(tx, member); err != nil {
			return err
		}
		return change(memberRow(tx, tenantID, id))
	})
	return member, err
}

func memberRow(tx *gorm.DB, tenantID, id string) *gorm.DB {
	return database.OfTenant(tx, "members", tenantID).Where("id = ?", id)
}

// stepDown also withdraws the owner's invitations, by which they could otherwise come back.
func stepDown(tx *gorm.DB, owner *Member) error {
	if err := requireAnotherOwner(tx, owner); err != nil {
		return err
	}
	return database.OfTenant(tx, "invitations", owner.TenantID).Where("created_by = ?", owner.Email).Delete(nil).Error
}

func requireAnotherOwner(tx *gorm.DB, leaving *Member) error {
	var others int64
	if err := database.OfTenant(tx, "members", leaving.TenantID).Where("role = ? AND id <> ?", Owner, leaving.ID).Count(&others).Error; err != nil || others > 0 {
		return err
	}
	return fault.New(fault.Conflict, "%s is the last owner; make another member an owner first, or delete the tenant", leaving.Email)
}
