package tenant

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"net/netip"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// firstTenant is the setting that exists once a tenant does.
const firstTenant = "first_tenant"

// SignUpRequest starts a tenant.
type SignUpRequest struct {
	Credentials
	// The team's name.
	Tenant string `json:"tenant" validate:"required" example:"Acme"`
} // @name SignUpRequest

// SignUp creates a tenant with its first owner, who is then signed in.
func (s *Service) SignUp(ctx context.Context, request SignUpRequest, from netip.Addr) (SignIn, error) {
	name, err := wire.Label("tenant", request.Tenant)
	if err != nil {
		return SignIn{}, err
	}
	member, err := s.newMember(ctx, request.Credentials, from)
	if err != nil {
		return SignIn{}, err
	}
	tenant := Tenant{ID: secret.NewID("ten"), Name: name, CreatedAt: s.now()}
	member.TenantID, member.Role = tenant.ID, Owner
	var signIn SignIn
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if err = s.createTenant(tx, &tenant); err == nil {
			signIn, err = s.admit(tx, member)
		}
		return err
	})
	return signIn, err
}

// SignUpOpen reports whether a tenant can be started now.
func (s *Service) SignUpOpen(ctx context.Context) (bool, error) {
	if !s.ClosedSignUp {
		return true, nil
	}
	var found int64
	err := s.DB.Read(ctx, func(db *gorm.DB) error {
		return db.Model(&database.Setting{}).Where("name = ?", firstTenant).Count(&found).Error
	})
	return found == 0, err
}

// newMember validates and hashes a newcomer's credentials.
func (s *Service) newMember(ctx context.Context, credentials Credentials, from netip.Addr) (*Member, error) {
	email, err := parseEmail(credentials.Email)
	if err = cmp.Or(err, validatePassword("password", credentials.Password)); err != nil {
		return nil, err
	}
	if _, err := s.attempt(ctx, signUpsByAddress.of(network(from))); err != nil {
		return nil, err
	}
	hash, err := s.hasher.hash(ctx, credentials.Password)
	return &Member{Email: email, PasswordHash: hash}, err
}

func (s *Service) createTenant(tx *gorm.DB, tenant *Tenant) error {
	// A unique row, not a count, so that two sign-ups at once cannot both be the first.
	first, err := database.SetOnce(tx, database.Setting{Name: firstTenant, Value: tenant.ID})
	if err != nil {
		return err
	}
	if s.ClosedSignUp && !first {
		return fault.New(fault.Forbidden, "sign-up is closed on this server (HEADGATE_SIGNUP); ask a team's owner for an invitation")
	}
	if err := tx.Create(tenant).Error; err != nil || s.OnSignUp == nil {
		return err
	}
	return s.OnSignUp(tx, tenant.ID)
}

// admit stores a new member and signs them in.
func (s *Service) admit(tx *gorm.DB, member *Member) (SignIn, error) {
	member.ID, member.CreatedAt = secret.NewID("mem"), s.now()
	err := tx.Create(member).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return SignIn{}, &fault.Error{Kind: fault.Conflict, Pointer: "/email", Detail: "this email already has an account; log in with it"}
	}
	if err != nil {
		return SignIn{}, err
	}
	return s.startSignIn(tx, member)
}

// parseEmail gives an address its one spelling.
func parseEmail(text string) (string, error) {
	const longest = 254
	email := strings.ToLower(strings.TrimSpace(text))
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > longest {
		return "", fault.At("/email", "email must be one address, such as name@example.com")
	}
	return email, nil
}
