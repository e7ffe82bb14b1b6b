package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// maxSubjectSize is the limit that OpenID Connect sets.
const maxSubjectSize = 255

// Identity is who a provider says that a person is. Only Issuer and Subject identify them.
type Identity struct {
	Issuer, Subject string
	// Email is in lower case, and may be empty.
	Email         string
	EmailVerified bool
}

// Answer is what the provider sends the browser back with: a code, or an error.
type Answer struct{ State, Code, Error string }

var (
	errDenied  = fault.New(fault.Forbidden, "the sign-in was cancelled, or the provider does not let you use Headgate")
	errRefused = fault.New(fault.Unauthenticated,
		"the provider did not confirm the sign-in; try again, or ask the operator to look at Headgate's log")
)

// Identify takes the answer to a challenge. The caller has compared their states.
func (p *Provider) Identify(ctx context.Context, challenge Challenge, answer Answer) (identity Identity, err error) {
	switch {
	case answer.Error == "access_denied":
		return identity, errDenied
	case answer.Error != "":
		return identity, p.failed(errRefused, "it sent the browser back with an error", wire.Excerpt(answer.Error))
	}
	err = p.call(ctx, func(ctx context.Context, found *endpoints) error {
		tokens, err := found.oauth.Exchange(ctx, answer.Code, challenge.redirect(), oauth2.VerifierOption(challenge.Verifier))
		if err != nil {
			return p.exchangeFailed(err)
		}
		identity, err = p.read(ctx, found, tokens, challenge.Nonce)
		return err
	})
	if err != nil {
		return Identity{}, err
	}
	return identity, p.requireAllowedDomain(identity)
}

// exchangeFailed logs no text of the provider's, which may repeat the client's secret or the code.
func (p *Provider) exchangeFailed(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return p.failed(errUnreachable, "its token endpoint could not be used", err)
	}
	return p.failed(errRefused, "it gave no tokens; for invalid_client, check HEADGATE_OIDC_CLIENT_ID and HEADGATE_OIDC_CLIENT_SECRET",
		fmt.Sprintf("status %d %s", refusal.Response.StatusCode, wire.Excerpt(refusal.ErrorCode)))
}

type addressClaims struct {
	Email string `json:"email"`
	// Some providers send the string "true" or "false", and some nothing.
	Verified any `json:"email_verified"`
}

func (p *Provider) read(ctx context.Context, found *endpoints, tokens *oauth2.Token, nonce string) (Identity, error) {
	var address addressClaims
	token, err := found.verify(ctx, tokens, nonce)
	if err == nil {
		err = token.Claims(&address)
	}
	if err != nil {
		return Identity{}, p.failed(errRefused, "its ID token is not valid", err)
	}
	// A provider that follows the standard to the letter has the address only at its userinfo endpoint.
	if (address.Email == "" || address.Verified == nil) && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return Identity{}, p.failed(errUnreachable, "its userinfo could not be read", strings.ReplaceAll(err.Error(), tokens.AccessToken, "…"))
		}
		if info.Subject == token.Subject && info.Email != "" {
			address = addressClaims{info.Email, info.EmailVerified}
		}
	}
	return Identity{
		Issuer: p.Issuer(), Subject: token.Subject,
		Email: strings.ToLower(strings.TrimSpace(address.Email)), EmailVerified: address.Verified == true || address.Verified == "true",
	}, nil
}

func (e *endpoints) verify(ctx context.Context, tokens *oauth2.Token, nonce string) (*oidc.IDToken, error) {
	text, _ := tokens.Extra("id_token").(string)
	token, err := e.verifier.Verify(ctx, text)
	switch {
	case err != nil:
		return nil, err
	case token.Nonce != nonce:
		return nil, errors.New("the nonce is not that of this sign-in")
	case token.Subject == "" || len(token.Subject) > maxSubjectSize || !database.Storable(token.Subject):
		return nil, fmt.Errorf("the subject must be text of 1 to %d bytes", maxSubjectSize)
	}
	return token, nil
}

func (p *Provider) requireAllowedDomain(identity Identity) error {
	at, address := strings.LastIndex(identity.Email, "@"), wire.Excerpt(cmp.Or(identity.Email, "your address"))
	switch {
	case len(p.config.AllowedDomains) == 0:
		return nil
	case !identity.EmailVerified:
		return fault.New(fault.Forbidden, "the provider has not verified %s, and this server admits only verified addresses", address)
	case at < 0 || !slices.Contains(p.config.AllowedDomains, identity.Email[at+1:]):
		return fault.New(fault.Forbidden, "this server does not admit the domain of %s; sign in with your company's account", address)
	}
	return nil
}
