// Package sso asks an OpenID Connect provider who a person is. It knows nothing of accounts.
package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/heavywork"
)

const (
	// callTimeout bounds each call to the provider.
	callTimeout = 5 * time.Second
	// So many sign-ins talk to the provider at once, and so many more wait.
	signInsAtOnce, mostSignIns = 32, 256
)

// Config sets up a Provider.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// AllowedDomains are in lower case. If there are none, every address is allowed.
	AllowedDomains []string
	Logger         *slog.Logger
	Now            func() time.Time
}

// Provider makes no call until someone signs in, so one that is down stops nothing else.
type Provider struct {
	config      Config
	client      *http.Client
	turns       *heavywork.Queue
	discovering singleflight.Group
	discovered  atomic.Pointer[endpoints]
}

// endpoints is what discovery finds.
type endpoints struct {
	*oidc.Provider
	oauth    *oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// New returns a provider that has not been reached yet.
func New(config Config) *Provider {
	return &Provider{
		config: config, client: &http.Client{Timeout: callTimeout},
		turns: heavywork.NewQueueOf(signInsAtOnce, mostSignIns, "sign-ins are waiting for the provider"),
	}
}

// Issuer is the provider's name in accounts. It is the same with and without a final slash in the setting.
func (p *Provider) Issuer() string { return strings.TrimSuffix(p.config.Issuer, "/") }

// Challenge ties a provider's answer to the browser that asked for it. That browser keeps it meanwhile.
type Challenge struct {
	State       string `json:"state"`
	Nonce       string `json:"nonce"`
	Verifier    string `json:"verifier"`
	RedirectURL string `json:"redirect_url"`
}

// NewChallenge takes the address that the provider is to send the browser back to.
func NewChallenge(redirectURL string) Challenge {
	return Challenge{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), RedirectURL: redirectURL}
}

func (c Challenge) redirect() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", c.RedirectURL)
}

// SignInURL is the provider's page for a challenge.
func (p *Provider) SignInURL(ctx context.Context, challenge Challenge) (url string, err error) {
	err = p.call(ctx, func(_ context.Context, found *endpoints) error {
		url = found.oauth.AuthCodeURL(challenge.State, challenge.redirect(), oidc.Nonce(challenge.Nonce), oauth2.S256ChallengeOption(challenge.Verifier))
		return nil
	})
	return url, err
}

func (p *Provider) call(ctx context.Context, work func(context.Context, *endpoints) error) error {
	return p.turns.Run(ctx, func() error {
		ctx := oidc.ClientContext(ctx, p.client)
		found, err := p.endpoints(ctx)
		if err != nil {
			return err
		}
		return work(ctx, found)
	})
}

var errUnreachable = fault.New(fault.Unavailable,
	"the sign-in provider did not answer as it should; try again in a moment, or ask the operator to look at Headgate's log")

// endpoints remembers a success. After a failure, the next sign-in asks again.
func (p *Provider) endpoints(ctx context.Context) (*endpoints, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	// Others may be waiting for this call, so it does not end with its own request.
	_, err, _ := p.discovering.Do("", func() (any, error) { return nil, p.discover(context.WithoutCancel(ctx)) })
	return p.discovered.Load(), err
}

func (p *Provider) discover(ctx context.Context) error {
	provider, err := oidc.NewProvider(ctx, p.config.Issuer)
	if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && strings.TrimSuffix(other.Discovered, "/") == p.Issuer() {
		provider, err = oidc.NewProvider(ctx, other.Discovered)
	}
	if err != nil {
		return p.failed(errUnreachable, "its discovery document could not be read; check HEADGATE_OIDC_ISSUER", err)
	}
	p.discovered.Store(&endpoints{
		Provider: provider,
		verifier: provider.Verifier(&oidc.Config{ClientID: p.config.ClientID, Now: p.config.Now}),
		oauth: &oauth2.Config{
			ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: provider.Endpoint(),
			Scopes: []string{oidc.ScopeOpenID, oidc.ScopeEmail},
		},
	})
	return nil
}

// failed logs the cause for the operator, and returns what the person who is signing in is told.
func (p *Provider) failed(told error, step string, cause any) error {
	p.config.Logger.Warn("a sign-in through the provider failed: "+step, "error", cause)
	return told
}
