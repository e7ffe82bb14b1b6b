package tenant

import (
	"cmp"
	"context"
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
	name, nameErr := wire.Label("tenant", request.Tenant)
	email, emailErr := parseEmail(request.Email)
	// Closed sign-up is refused first, so that it tells nobody which addresses have accounts.
	if err := cmp.Or(s.requirePasswords(), nameErr, emailErr, s.requireOpenSignUp(ctx)); err != nil {
		return SignIn{}, err
	}
	who, err := s.newcomer(ctx, email, request.Password, from)
	if err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, who, s.newTeam(name))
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

var errSignUpClosed = fault.New(fault.Forbidden, "sign-up is closed on this server (HEADGATE_SIGNUP); ask a team's owner for an invitation")

func (s *Service) requireOpenSignUp(ctx context.Context) error {
	open, err := s.SignUpOpen(ctx)
	if err == nil && !open {
		return errSignUpClosed
	}
	return err
}

// newcomer is a person who registers with a password.
func (s *Service) newcomer(ctx context.Context, email, password string, from netip.Addr) (entrant, error) {
	if err := validatePassword("password", password); err != nil {
		return nil, err
	}
	if _, err := s.attempt(ctx, signUpsByAddress.of(network(from))); err != nil {
		return nil, err
	}
	if err := s.adopt(ctx, email); err != nil {
		return nil, err
	}
	hash, err := s.hasher.hash(ctx, password)
	return func(tx *gorm.DB) (*person, error) {
		p := &person{Email: email, PasswordHash: hash}
		if err := p.create(tx); err != nil {
			return nil, err
		}
		return p, s.requireNotAtProvider(tx, email)
	}, err
}

// requireNotAtProvider keeps a stranger from registering an address that the provider has verified as someone's.
func (s *Service) requireNotAtProvider(tx *gorm.DB, email string) error {
	if s.Provider == nil {
		return nil
	}
	owner, err := findPerson(tx, "email = ? AND email_verified AND issuer = ?", email, s.Provider.Issuer())
	if err == nil && owner.ID != "" {
		return &fault.Error{Kind: fault.Conflict, Pointer: "/email", Detail: "this email already has an account; log in with single sign-on"}
	}
	return err
}

// newTeam is a tenant that the person starts, and owns.
func (s *Service) newTeam(name string) destination {
	return func(tx *gorm.DB, p *person) (*memberRow, error) {
		tenant, first, err := s.createTenant(tx, name)
		if err != nil {
			return nil, err
		}
		if s.ClosedSignUp && !first {
			return nil, errSignUpClosed
		}
		return s.addMember(tx, p, tenant.ID, Owner)
	}
}

// createTenant makes a tenant without members, even while sign-up is closed. The caller has validated the name.
func (s *Service) createTenant(tx *gorm.DB, name string) (tenant Tenant, first bool, err error) {
	tenant = Tenant{ID: secret.NewID("ten"), Name: name, CreatedAt: s.now()}
	// A unique row, not a count, so that two sign-ups at once cannot both be the first.
	if first, err = database.SetOnce(tx, database.Setting{Name: firstTenant, Value: tenant.ID}); err != nil {
		return tenant, false, err
	}
	if err = tx.Create(&tenant).Error; err == nil && s.OnSignUp != nil {
		err = s.OnSignUp(tx, tenant.ID)
	}
	return tenant, first, err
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
