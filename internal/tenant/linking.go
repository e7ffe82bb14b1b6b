package tenant

import (
	"cmp"
	"context"
	"errors"
	"net/netip"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/sso"
)

// accountPage is where the UI offers linking.
const accountPage = "/settings/account"

// Account says how a person can sign in.
type Account struct {
	HasPassword bool `json:"has_password" validate:"required"`
	// Whether an identity at this server's provider opens the account.
	Linked bool `json:"linked" validate:"required"`
	// The address that the provider last gave for that identity.
	ProviderEmail string `json:"provider_email,omitzero"`
} // @name Account

// Proof is the caller's password, asked for again.
type Proof struct {
	Password string `json:"password" validate:"required" format:"password"`
} // @name Proof

// Account describes the caller's.
func (s *Service) Account(ctx context.Context, who *Principal) (Account, error) {
	p, err := s.personOf(ctx, who.SignInID)
	if err != nil {
		return Account{}, err
	}
	account := Account{HasPassword: p.PasswordHash != "", Linked: s.isLinked(p)}
	if account.Linked {
		account.ProviderEmail = p.ProviderEmail
	}
	return account, nil
}

// isLinked is false for a link to a provider that the server had earlier.
func (s *Service) isLinked(p *person) bool {
	return s.Provider != nil && p.Issuer == s.Provider.Issuer()
}

var errLinked = fault.New(fault.Conflict, "your account is linked to the provider already; unlink it first")

// DepartToLink starts a trip that adds an identity to the caller's account. It works while passwords are off, for those
// who are still signed in.
func (s *Service) DepartToLink(ctx context.Context, who *Principal, proof Proof, origin string, from netip.Addr) (Departure, error) {
	p, err := s.confirm(ctx, who, "password", proof.Password, from)
	switch {
	case err != nil:
		return Departure{}, err
	case s.Provider == nil:
		return Departure{}, errNoProvider
	case s.isLinked(p):
		return Departure{}, errLinked
	}
	return s.depart(ctx, trip{TripRequest: TripRequest{Choice: Choice{who.TenantID}, Next: accountPage}, LinkingSignIn: who.SignInID}, origin, from)
}

// link needs the sign-in that proved the password. A change or a reset of the password meanwhile has ended it.
func (s *Service) link(ctx context.Context, t *trip, identity sso.Identity) (SignIn, error) {
	p, err := s.personOf(ctx, t.LinkingSignIn)
	if err != nil {
		return SignIn{}, err
	}
	signIn, err := s.changeAccount(ctx, signedIn(p.ID, t.LinkingSignIn), t.TenantID, "provider.linked", func(tx *gorm.DB, p *person) error {
		if s.isLinked(p) {
			return errLinked
		}
		p.Issuer, p.Subject, p.ProviderEmail = identity.Issuer, identity.Subject, identity.Email
		return p.clearLeftovers(tx)
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		err = fault.New(fault.Conflict, "%s already opens another account here; that account must be unlinked, or leave its teams, first",
			cmp.Or(identity.Email, "that identity"))
	}
	return signIn, err
}

// Unlink ends all the person's sign-ins, since the identity may have started some, and starts a new one.
func (s *Service) Unlink(ctx context.Context, who *Principal, proof Proof, from netip.Addr) (SignIn, error) {
	if err := s.requirePasswords(); err != nil {
		return SignIn{}, err
	}
	p, err := s.confirm(ctx, who, "password", proof.Password, from)
	if err != nil {
		return SignIn{}, err
	}
	if p.Subject == "" {
		return SignIn{}, fault.New(fault.Conflict, "your account is not linked to a provider")
	}
	return s.changeAccount(ctx, signedIn(p.ID, who.SignInID), who.TenantID, "provider.unlinked", func(tx *gorm.DB, p *person) error {
		p.unlink()
		return p.endSignIns(tx)
	})
}

func (p *person) unlink() { p.Issuer, p.Subject, p.ProviderEmail = "", "", "" }
