package tenant

import (
	"cmp"
	"context"
	"net/netip"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
)

// Credentials are what a member logs in with.
type Credentials struct {
	// Case and stray spaces are ignored.
	Email    string `json:"email" validate:"required" example:"you@example.com"`
	Password string `json:"password" validate:"required" format:"password"`
} // @name Credentials

// LoginRequest starts a sign-in.
type LoginRequest struct {
	Credentials
	Choice
} // @name LoginRequest

// Choice names one of a person's teams.
type Choice struct {
	// Default: the tenant that you have been a member of longest.
	TenantID string `json:"tenant_id"`
} // @name TenantChoice

func (c Choice) team() destination { return ownTeam(strings.TrimSpace(c.TenantID)) }

var (
	errWrongPassword = fault.New(fault.Unauthenticated, "the email or the password is wrong")
	errPasswordsOff  = fault.New(fault.Forbidden, "passwords are turned off on this server (HEADGATE_PASSWORDS); use single sign-on")
)

func (s *Service) requirePasswords() error {
	if s.PasswordsOff {
		return errPasswordsOff
	}
	return nil
}

// LogIn checks a person's password.
func (s *Service) LogIn(ctx context.Context, request LoginRequest, from netip.Addr) (SignIn, error) {
	email, err := parseEmail(request.Email)
	if err = cmp.Or(s.requirePasswords(), err, required("password", request.Password)); err != nil {
		return SignIn{}, err
	}
	p, err := s.personByEmail(ctx, email)
	if err != nil {
		return SignIn{}, err
	}
	p.Email = email // an unknown address is throttled like any other
	if err := s.verify(ctx, p, request.Password, from); err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, verified(p), request.team())
}

func required(field, text string) error {
	if text == "" {
		return fault.At("/"+field, "%s is required", field)
	}
	return nil
}

// verify checks a password under the sign-in throttles. Only a wrong password counts against them.
func (s *Service) verify(ctx context.Context, p *person, password string, from netip.Addr) error {
	account := p.Email
	if p.Resets > 0 {
		account += " " + strconv.FormatInt(p.Resets, 10)
	}
	forgive, err := s.attempt(ctx, failuresByAddress.of(network(from)), failuresByAccount.of(account),
		failuresByAccountAndAddress.of(account, network(from)))
	if err != nil {
		return err
	}
	match, err := s.hasher.matches(ctx, password, p.PasswordHash)
	if err == nil && !match {
		return errWrongPassword
	}
	forgive()
	return err
}

// verified is a person whose password is still the one that was checked.
func verified(checked *person) entrant {
	return func(tx *gorm.DB) (*person, error) {
		p, err := lockPerson(tx, checked.ID)
		if err == nil && p.PasswordHash != checked.PasswordHash {
			return nil, errWrongPassword
		}
		return p, err
	}
}
