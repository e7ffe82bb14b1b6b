package node

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/headgate-quota/headgate/internal/sso"
)

// SignInSettings are embedded in Settings.
type SignInSettings struct {
	OIDCIssuer         string   `name:"oidc-issuer" placeholder:"https://…" help:"The OpenID Connect provider for single sign-on. Default: none."`
	OIDCClientID       string   `name:"oidc-client-id" placeholder:"ID" help:"Headgate's client id at that provider."`
	OIDCClientSecret   string   `name:"oidc-client-secret" placeholder:"SECRET" help:"Headgate's client secret at that provider."`
	OIDCAllowedDomains []string `name:"oidc-allowed-domains" placeholder:"DOMAIN" help:"Admit through the provider only verified addresses at these domains. Default: any address."`
	Passwords          string   `default:"on" help:"on, or off to leave single sign-on as the only way in."`
}

// provider is nil if none is set.
func (n *Node) provider() (*sso.Provider, error) {
	s := &n.config.SignInSettings
	domains, err := allowedDomains(s.OIDCAllowedDomains)
	if err = errors.Join(err, oneOf("PASSWORDS", s.Passwords, "on", "off")); err != nil {
		return nil, err
	}
	config := sso.Config{
		Issuer: strings.TrimSpace(s.OIDCIssuer), ClientID: strings.TrimSpace(s.OIDCClientID), ClientSecret: strings.TrimSpace(s.OIDCClientSecret),
		AllowedDomains: domains, Logger: n.services.Logger, Now: n.services.Now,
	}
	switch {
	case config.Issuer == "" && s.Passwords == "off":
		return nil, wrong("PASSWORDS", errors.New("can be off only with HEADGATE_OIDC_ISSUER, or nobody could sign in"))
	case config.Issuer == "" && (config.ClientID+config.ClientSecret != "" || len(domains) > 0):
		return nil, wrong("OIDC_ISSUER", errors.New("is required with the other HEADGATE_OIDC_ settings"))
	case config.Issuer == "":
		return nil, nil
	case !isIssuerURL(config.Issuer):
		return nil, wrong("OIDC_ISSUER", errors.New("must be a URL such as https://accounts.example.com, without a login, a query or /.well-known/…"))
	case config.ClientID == "":
		return nil, wrong("OIDC_CLIENT_ID", errors.New("is required with HEADGATE_OIDC_ISSUER"))
	case config.ClientSecret == "":
		return nil, wrong("OIDC_CLIENT_SECRET", errors.New("is required with HEADGATE_OIDC_ISSUER"))
	}
	return sso.New(config), nil
}

func isIssuerURL(text string) bool {
	issuer, err := url.Parse(text)
	return err == nil && (issuer.Scheme == "https" || issuer.Scheme == "http") && issuer.Host != "" && issuer.User == nil &&
		!strings.ContainsAny(text, "?#") && !strings.Contains(issuer.Path, "/.well-known/")
}

var domainName = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)*$`)

// allowedDomains refuses an empty entry: a list that came out empty would admit everyone.
func allowedDomains(texts []string) (domains []string, err error) {
	for _, text := range texts {
		domain := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "@")
		if !domainName.MatchString(domain) {
			return nil, wrong("OIDC_ALLOWED_DOMAINS", fmt.Errorf("%q is not a domain; list each in full, with commas: example.com,eu.example.com", text))
		}
		domains = append(domains, domain)
	}
	return domains, nil
}
