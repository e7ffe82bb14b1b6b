package tenant

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
)

// Role says what a caller may do. Each role may do all that the one before it may.
type Role string // @name Role

// The roles: a viewer reads, an editor changes limits and alerts, an owner decides who has access.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
	Owner  Role = "owner"
)

var roles = []Role{Viewer, Editor, Owner}

// Principal is an authenticated caller of a management route.
type Principal struct {
	TenantID string
	Role     Role
	// Name goes down in history: a member's e-mail address, or "token:" and a token's name.
	Name string
	// MemberID and SignInID are empty for a management token.
	MemberID, SignInID string
}

// Require fails unless the principal has the role or a higher one.
func (p *Principal) Require(role Role) error {
	switch {
	case slices.Index(roles, p.Role) >= slices.Index(roles, role):
		return nil
	case p.MemberID != "":
		return fault.New(fault.Forbidden, "this needs the %s role, and yours is %s", role, p.Role)
	case role == Editor:
		return fault.New(fault.Forbidden, "this management token is read-only")
	}
	return fault.New(fault.Forbidden, "this needs an owner's sign-in; a management token cannot do it")
}

// Authenticate takes a JWT or a management token.
func (s *Service) Authenticate(ctx context.Context, credential string) (*Principal, error) {
	switch {
	case credential == "":
		return nil, fault.New(fault.Unauthenticated, "send a token from /v1/login, or a management token, as Authorization: Bearer")
	case secret.APIKey.Fits(credential):
		return nil, fault.New(fault.Unauthenticated, "an API key is for checks; this route takes a token from /v1/login or a management token")
	case secret.ManagementToken.Fits(credential):
		return s.authenticateToken(ctx, credential)
	}
	return s.authenticateSignIn(ctx, credential)
}
