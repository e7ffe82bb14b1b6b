package tenant

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v5"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/sso"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	// TripLife is how long someone may take at the provider.
	TripLife = 15 * time.Minute
	// tripIssuer keeps a trip's JWT from passing for a sign-in's.
	tripIssuer = "headgate-oidc"
	// CallbackPath is where the provider sends the browser back to.
	CallbackPath = "/v1/oidc/callback"
	// maxTripSize is what every browser keeps in a cookie.
	maxTripSize = 4000
)

// TripRequest says what someone goes to the provider for. With neither tenant nor secret, it is to log in.
type TripRequest struct {
	Choice
	// The name of a team to start.
	Tenant string `json:"tenant"`
	// That of an invitation to accept.
	Secret string `json:"secret"`
	// The page of the UI to end on. Default: /.
	Next string `json:"next" example:"/plans"`
} // @name ProviderRequest

// Departure sends a browser to the provider.
type Departure struct {
	URL string `json:"url" validate:"required"`
	// Trip is for that browser alone to keep, and to bring back.
	Trip string `json:"-"`
} // @name ProviderPage

// Arrival is how a trip ended.
type Arrival struct {
	SignIn
	// Page is a path of the UI: the one that was asked for or, after a failure, the one where the trip began.
	Page string
	// RedirectURL is where the provider was asked to send the browser.
	RedirectURL string
}

// trip is all that is known of a sign-in while its browser is at the provider. It is signed and not stored, so any
// node can finish it, and starting one costs the database nothing.
type trip struct {
	jwt.RegisteredClaims
	sso.Challenge
	TripRequest
	// LinkingSignIn is that of a person who has proved their password, in order to link.
	LinkingSignIn string `json:"linking,omitempty"`
}

var errNoProvider = fault.New(fault.NotFound, "this server has no single sign-on (HEADGATE_OIDC_ISSUER)")

// Depart starts a trip. origin is the scheme and the host at which the browser reaches this server.
func (s *Service) Depart(ctx context.Context, request TripRequest, origin string, from netip.Addr) (Departure, error) {
	if s.Provider == nil {
		return Departure{}, errNoProvider
	}
	if err := request.validate(); err != nil {
		return Departure{}, err
	}
	// What is bound to fail is refused now, not after the person has signed in there.
	var err error
	switch {
	case request.Secret != "":
		_, err = s.invitation(ctx, Link{request.Secret})
	case request.Tenant != "":
		err = s.requireOpenSignUp(ctx)
	}
	if err != nil {
		return Departure{}, err
	}
	return s.depart(ctx, trip{TripRequest: request}, origin, from)
}

func (r *TripRequest) validate() (err error) {
	r.TenantID, r.Secret, r.Next = strings.TrimSpace(r.TenantID), strings.TrimSpace(r.Secret), cmp.Or(r.Next, "/")
	switch {
	case !isLocalPath(r.Next):
		return fault.At("/next", "next must be a path on this server, such as /plans, encoded as in a URL")
	case r.TenantID != "" && !secret.IsID("ten", r.TenantID):
		return fault.At("/tenant_id", "tenant_id must be the id of a tenant")
	case r.Tenant != "" && r.Secret != "", r.TenantID != "" && r.Tenant+r.Secret != "":
		return fault.New(fault.Invalid, "give at most one of tenant_id, tenant and secret")
	case r.Tenant != "":
		r.Tenant, err = wire.Label("tenant", r.Tenant)
	}
	return err
}

// isLocalPath refuses whatever a browser could read as another host: //host, /\host, and those with a tab inside.
func isLocalPath(path string) bool {
	odd := func(r rune) bool { return r == '\\' || r <= ' ' || r >= unicode.MaxASCII }
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.ContainsFunc(path, odd)
}

func (s *Service) depart(ctx context.Context, t trip, origin string, from netip.Addr) (departure Departure, err error) {
	if _, err := s.attempt(ctx, tripsByAddress.of(network(from))); err != nil {
		return departure, err
	}
	t.Challenge = sso.NewChallenge(cmp.Or(s.CallbackOrigin, origin) + CallbackPath)
	t.Issuer, t.ExpiresAt = tripIssuer, jwt.NewNumericDate(s.now().Add(TripLife))
	if departure.URL, err = s.Provider.SignInURL(ctx, t.Challenge); err != nil {
		return departure, err
	}
	if departure.Trip, err = s.signJWT(t); len(departure.Trip) > maxTripSize {
		return Departure{}, fault.At("/next", "next is too long to fit in a cookie; about 2,000 characters do")
	}
	return departure, err
}

// ErrOtherTrip reports an answer of the provider's that this browser is not waiting for.
var ErrOtherTrip = fault.New(fault.Unauthenticated, "this sign-in took too long, or was started in another tab or browser; try again")

// Arrive finishes the trip that the browser has brought back. The Arrival has a page even if there is an error.
func (s *Service) Arrive(ctx context.Context, kept string, answer sso.Answer, from netip.Addr) (Arrival, error) {
	var t trip
	switch {
	case s.Provider == nil:
		return Arrival{Page: "/login"}, errNoProvider
	case !s.readJWT(kept, tripIssuer, &t) || t.State != answer.State:
		return Arrival{Page: "/login"}, ErrOtherTrip
	}
	signIn, err := s.arrive(ctx, &t, answer, from)
	if err != nil {
		return Arrival{Page: t.firstPage(), RedirectURL: t.RedirectURL}, err
	}
	return Arrival{SignIn: signIn, Page: t.Next, RedirectURL: t.RedirectURL}, nil
}

func (t *trip) firstPage() string {
	switch {
	case t.LinkingSignIn != "":
		return t.Next
	case t.Secret != "":
		return "/join#" + t.Secret
	case t.Tenant != "":
		return "/signup"
	case t.Next != "/":
		return "/login?next=" + url.QueryEscape(t.Next)
	}
	return "/login"
}

func (s *Service) arrive(ctx context.Context, t *trip, answer sso.Answer, from netip.Addr) (SignIn, error) {
	if _, err := s.attempt(ctx, tripsByAddress.of(network(from))); err != nil {
		return SignIn{}, err
	}
	identity, err := s.Provider.Identify(ctx, t.Challenge, answer)
	if err != nil {
		return SignIn{}, err
	}
	if identity.Email, err = parseEmail(identity.Email); err != nil {
		identity.EmailVerified = false // an account that exists needs no address
	}
	switch {
	case t.LinkingSignIn != "":
		return s.link(ctx, t, identity)
	case t.Secret != "":
		return s.joinAs(ctx, identity, Link{t.Secret})
	case t.Tenant != "":
		if _, err := s.attempt(ctx, signUpsByAddress.of(network(from))); err != nil {
			return SignIn{}, err
		}
		return s.enter(ctx, identifiedOrNew(identity), s.newTeam(t.Tenant))
	}
	return s.enter(ctx, s.identified(identity), t.team())
}

func (s *Service) joinAs(ctx context.Context, identity sso.Identity, link Link) (SignIn, error) {
	invitation, err := s.invitation(ctx, link)
	if err != nil {
		return SignIn{}, err
	}
	if err := invitation.requireAddress(identity.Email, identity.EmailVerified); err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, identifiedOrNew(identity), s.invitingTeam(invitation))
}

// lockIdentified gives a zero person if the identity has no account. An address never finds one: anyone may have
// registered it with a password.
func lockIdentified(tx *gorm.DB, identity sso.Identity) (*person, error) {
	p, err := findPerson(tx, withIdentity, identity.Issuer, identity.Subject)
	if err != nil || p.ID == "" {
		return p, err
	}
	// A reset may have removed the link before the lock was had.
	if p, err = lockPerson(tx, p.ID); err != nil || p.Issuer != identity.Issuer || p.Subject != identity.Subject {
		return &person{}, err
	}
	p.ProviderEmail = identity.Email
	if p.PasswordHash == "" && p.Email == identity.Email {
		p.EmailVerified = identity.EmailVerified
	}
	return p, nil
}

func (s *Service) identified(identity sso.Identity) entrant {
	return func(tx *gorm.DB) (*person, error) {
		p, err := lockIdentified(tx, identity)
		if err != nil || p.ID != "" {
			return p, err
		}
		advice := "open an invitation from a team's owner"
		if !s.ClosedSignUp {
			advice = "create a team, or " + advice
		}
		if !s.PasswordsOff {
			advice += ". If you have an account with a password, log in with it and link single sign-on under Settings, Account"
		}
		return nil, fault.New(fault.Forbidden, "the provider knows you as %s, who is in no team here yet; %s", cmp.Or(identity.Email, "someone without an address"), advice)
	}
}

func identifiedOrNew(identity sso.Identity) entrant {
	return func(tx *gorm.DB) (*person, error) {
		p, err := lockIdentified(tx, identity)
		if err != nil || p.ID != "" {
			return p, err
		}
		if identity.Email == "" {
			return nil, fault.New(fault.Forbidden, "the provider gave no e-mail address for you, and a new account needs one")
		}
		p = &person{
			Email: identity.Email, EmailVerified: identity.EmailVerified,
			Issuer: identity.Issuer, Subject: identity.Subject, ProviderEmail: identity.Email,
		}
		return p, p.create(tx)
	}
}
