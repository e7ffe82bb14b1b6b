package operator

import (
	"context"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// NewTenant starts a tenant for somebody else.
type NewTenant struct {
	Name string `json:"name" validate:"required" example:"Acme"`
	// Its first owner. If given, only this address can use the invitation.
	Email string `json:"email" example:"lead@example.com"`
	// How long the invitation is good for, up to 30d. Default 7d.
	ExpiresIn wire.Optional[wire.Duration] `json:"expires_in" swaggertype:"string"`
} // @name TenantToFound

// FoundedTenant is a new tenant with the link for its first owner, which is shown this once.
type FoundedTenant struct {
	Tenant
	Invitation tenant.IssuedInvitation `json:"invitation" validate:"required"`
} // @name FoundedTenant

// Create makes a tenant that has no member yet, whether or not sign-up is open.
func (s *Service) Create(ctx context.Context, asked NewTenant) (FoundedTenant, error) {
	made, invitation, err := s.Tenants.Found(ctx, asked.Name, actor, tenant.InvitationRequest{Email: asked.Email, Role: tenant.Owner, ExpiresIn: asked.ExpiresIn})
	if err != nil {
		return FoundedTenant{}, err
	}
	// The link is shown only once, so it is returned even if the tenant cannot be read back.
	shown, err := s.Tenant(ctx, made.ID)
	if err != nil {
		shown = Tenant{ID: made.ID, Name: made.Name, CreatedAt: made.CreatedAt}
	}
	return FoundedTenant{Tenant: shown, Invitation: invitation}, nil
}

// Delete removes a tenant with all its data. Its audit log goes too, so the server's log keeps the record.
func (s *Service) Delete(ctx context.Context, tenantID string) error {
	gone, err := s.Tenants.Tenant(ctx, tenantID)
	if err != nil {
		return err
	}
	if err := s.Tenants.Erase(ctx, tenantID); err != nil {
		return err
	}
	s.Logger.Info("the operator deleted a tenant", "tenant", gone.ID, "name", gone.Name)
	return nil
}
