package tenant

import (
	"context"
	"errors"
	"net/netip"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/fault"
)

// PasswordChange replaces the caller's password.
type PasswordChange struct {
	CurrentPassword string `json:"current_password" validate:"required" format:"password"`
	NewPassword     string `json:"new_password" validate:"required" format:"password"`
} // @name PasswordChange

// ChangePassword ends all the person's sign-ins, in every team, and starts a new one.
func (s *Service) ChangePassword(ctx context.Context, who *Principal, change PasswordChange, from netip.Addr) (SignIn, error) {
	if err := s.requirePasswords(); err != nil {
		return SignIn{}, err
	}
	p, err := s.confirm(ctx, who, "current_password", change.CurrentPassword, from)
	if err != nil {
		return SignIn{}, err
	}
	hash, err := s.hashNew(ctx, "new_password", change.NewPassword)
	if err != nil {
		return SignIn{}, err
	}
	return s.changeAccount(ctx, signedIn(p.ID, who.SignInID), who.TenantID, "password.changed", func(tx *gorm.DB, p *person) error {
		p.PasswordHash = hash
		return p.endSignIns(tx)
	})
}

// confirm asks a person who is signed in for their password again. A wrong one is bad input, not a
// 401, which would tell a client that its sign-in had ended.
func (s *Service) confirm(ctx context.Context, who *Principal, field, password string, from netip.Addr) (*person, error) {
	p, err := s.personOf(ctx, who.SignInID)
	switch {
	case err != nil:
		return nil, err
	case p.PasswordHash == "":
		return nil, fault.New(fault.Conflict, "your account has no password: it signs in through the provider")
	case password == "":
		return nil, required(field, password)
	}
	if err = s.verify(ctx, p, password, from); errors.Is(err, errWrongPassword) {
		return nil, fault.At("/"+field, "%s is wrong", field)
	}
	return p, err
}

func (s *Service) hashNew(ctx context.Context, field, password string) (string, error) {
	if err := validatePassword(field, password); err != nil {
		return "", err
	}
	return s.hasher.hash(ctx, password)
}

// changeAccount changes how a person signs in. That concerns all their teams, so each one's audit log hears of it.
func (s *Service) changeAccount(ctx context.Context, who entrant, tenantID, action string, change func(*gorm.DB, *person) error) (SignIn, error) {
	var members []memberRow
	signIn, err := s.enter(ctx, who, func(tx *gorm.DB, p *person) (*memberRow, error) {
		if err := change(tx, p); err != nil {
			return nil, err
		}
		members = p.members
		for _, member := range members {
			if err := s.Audit.Write(tx, audit.Entry{TenantID: member.TenantID, Actor: p.Email, Action: action, Target: member.ID}); err != nil {
				return nil, err
			}
		}
		return ownTeam(tenantID)(tx, p)
	})
	for _, member := range members {
		_ = s.Audit.Trim(ctx, member.TenantID) // the next change trims what is left
	}
	return signIn, err
}

// endSignIns also ends the person's reset links.
func (p *person) endSignIns(tx *gorm.DB) error {
	p.signIn = nil
	for _, table := range memberTables {
		if err := p.rowsIn(tx, table).Delete(nil).Error; err != nil {
			return err
		}
	}
	return nil
}
