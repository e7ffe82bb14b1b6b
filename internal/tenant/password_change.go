package tenant

import (
	"context"
	"net/netip"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// PasswordChange replaces the caller's password.
type PasswordChange struct {
	CurrentPassword string `json:"current_password" validate:"required" format:"password"`
	NewPassword     string `json:"new_password" validate:"required" format:"password"`
} // @name PasswordChange

// ChangePassword ends all the member's sign-ins, and starts a new one.
func (s *Service) ChangePassword(ctx context.Context, who *Principal, change PasswordChange, from netip.Addr) (signIn SignIn, err error) {
	member, err := s.confirm(ctx, who, "current_password", change.CurrentPassword, from)
	if err != nil {
		return signIn, err
	}
	hash, err := s.hashNew(ctx, "new_password", change.NewPassword)
	if err != nil {
		return signIn, err
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if signIn, err = s.setPassword(tx, member, hash); err != nil {
			return err
		}
		return audit.Record(tx, map[string]string{"id": member.ID})
	})
	return signIn, err
}

// confirm asks a member who is signed in for their password again. A wrong one is bad input, not a
// 401, which would tell a client that its sign-in had ended.
func (s *Service) confirm(ctx context.Context, who *Principal, field, password string, from netip.Addr) (*Member, error) {
	switch {
	case who.MemberID == "":
		return nil, fault.New(fault.Forbidden, "this needs a member's sign-in; a management token has no password")
	case password == "":
		return nil, fault.At("/"+field, "%s is required", field)
	}
	member, err := s.verify(ctx, who.Name, password, from)
	if fault.KindOf(err) == fault.Unauthenticated {
		return nil, fault.At("/"+field, "%s is wrong", field)
	}
	return member, err
}

func (s *Service) hashNew(ctx context.Context, field, password string) (string, error) {
	if err := validatePassword(field, password); err != nil {
		return "", err
	}
	return s.hasher.hash(ctx, password)
}

// setPassword also ends whatever the old password, or an earlier reset link, could still open.
func (s *Service) setPassword(tx *gorm.DB, member *Member, hash string) (SignIn, error) {
	if err := database.Found(memberRow(tx, member.TenantID, member.ID).Update("password_hash", hash), "member", member.ID); err != nil {
		return SignIn{}, err
	}
	for _, table := range []string{"sign_ins", "password_resets"} {
		if err := database.OfTenant(tx, table, member.TenantID).Where("member_id = ?", member.ID).Delete(nil).Error; err != nil {
			return SignIn{}, err
		}
	}
	return s.startSignIn(tx, member)
}
