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
	ID       string `json:"id" validate:"required"`
	TenantID string `json:"-"`
	// PersonID is empty until someone whom a node of the first release admitted is adopted.
	PersonID  string    `json:"-"`
	Email     string    `json:"email" validate:"required"`
	Role      Role      `json:"role" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
} // @name Member

// TableName is a view of members that has each one's address.
func (Member) TableName() string { return "memberships" }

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
	return database.ListNewest(ctx, s.DB, "memberships", tenantID, page, func(m *Member) string { return m.ID })
}

// SetRole takes hold at the member's next request.
func (s *Service) SetRole(ctx context.Context, edit wire.Edit, change RoleChange) (Member, error) {
	if err := change.Role.validate(); err != nil {
		return Member{}, err
	}
	return s.changeMember(ctx, edit.TenantID, edit.ID, change.Role, func(tx *gorm.DB, member *Member) error {
		return memberIn(tx, member.TenantID, member.ID).Update("role", change.Role).Error
	})
}

// RemoveMember ends a person's access to this team, and deletes their account if it was their last. Anyone may remove
// themselves.
func (s *Service) RemoveMember(ctx context.Context, who *Principal, id string) (Member, error) {
	if err := who.mayRemove(id); err != nil {
		return Member{}, err
	}
	return s.changeMember(ctx, who.TenantID, id, "", remove)
}

func remove(tx *gorm.DB, member *Member) error {
	p, err := lockPerson(tx, member.PersonID)
	if err != nil {
		return err
	}
	if err := handOver(tx, memberIn(tx, member.TenantID, member.ID).Select("id")); err != nil {
		return err
	}
	if err := memberIn(tx, member.TenantID, member.ID).Delete(nil).Error; err != nil || p.ID == "" {
		return err
	}
	return p.save(tx)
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
		member, err := findMember(db, who.TenantID, id)
		if err != nil {
			return err
		}
		if err := requireAnotherOwner(db, &member); err != nil {
			return err
		}
		return database.OfTenant(db, "tokens", who.TenantID).Where("created_by IN ?", member.names()).Order("id").Pluck("name", &tokens).Error
	})
	for _, name := range tokens {
		warned.Warn("", "the management token %q, which this member made, goes on working; revoke it if they still have its secret", name)
	}
	return warned, err
}

// changeMember applies change to a member's row, unless that leaves no owner. next is the new role, or empty for a removal.
func (s *Service) changeMember(ctx context.Context, tenantID, id string, next Role, change func(*gorm.DB, *Member) error) (member Member, err error) {
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		// The tenant's row is the lock that stops two owners from each leaving the other as the last.
		if err := tx.Exec("UPDATE tenants SET name = name WHERE id = ?", tenantID).Error; err != nil {
			return err
		}
		if member, err = findMember(tx, tenantID, id); err != nil {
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
		return change(tx, &member)
	})
	return member, err
}

func findMember(db *gorm.DB, tenantID, id string) (member Member, err error) {
	err = database.Found(database.OfTenant(db, "memberships", tenantID).Where("id = ?", id).Take(&member), "member", id)
	return member, err
}

func memberIn(tx *gorm.DB, tenantID, id string) *gorm.DB {
	return database.OfTenant(tx, "members", tenantID).Where("id = ?", id)
}

// stepDown also withdraws the owner's invitations, by which they could otherwise come back.
func stepDown(tx *gorm.DB, owner *Member) error {
	if err := requireAnotherOwner(tx, owner); err != nil {
		return err
	}
	return database.OfTenant(tx, "invitations", owner.TenantID).Where("created_by IN ?", owner.names()).Delete(nil).Error
}

func requireAnotherOwner(tx *gorm.DB, leaving *Member) error {
	var others int64
	if err := database.OfTenant(tx, "members", leaving.TenantID).Where("role = ? AND id <> ?", Owner, leaving.ID).Count(&others).Error; err != nil || others > 0 {
		return err
	}
	return fault.New(fault.Conflict, "%s is the last owner; make another member an owner first, or delete the tenant", leaving.Email)
}
