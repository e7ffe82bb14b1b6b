package tenant

import (
	"cmp"
	"context"
	"net/netip"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	defaultInvitationLife = wire.Duration(7 * 24 * time.Hour)
	maxInvitationLife     = wire.Duration(30 * 24 * time.Hour)
)

// InvitationRequest describes an invitation to make.
type InvitationRequest struct {
	// If given, only this address can join with the link.
	Email string `json:"email"`
	Role  Role   `json:"role" validate:"required"`
	// Up to 30d. Default 7d.
	ExpiresIn wire.Optional[wire.Duration] `json:"expires_in" swaggertype:"string"`
} // @name InvitationRequest

// Invitation lets one person join a tenant.
type Invitation struct {
	ID         string    `json:"id" validate:"required"`
	TenantID   string    `json:"-"`
	Email      string    `json:"email,omitzero"`
	Role       Role      `json:"role" validate:"required"`
	SecretHash string    `json:"-"`
	CreatedBy  string    `json:"created_by" validate:"required"`
	CreatedAt  time.Time `json:"created_at" validate:"required" format:"date-time"`
	ExpiresAt  time.Time `json:"expires_at" validate:"required" format:"date-time"`
} // @name Invitation

// IssuedInvitation is an invitation with its link, which is shown this once.
type IssuedInvitation struct {
	Invitation
	Secret string `json:"secret" validate:"required"`
	URL    string `json:"url" validate:"required"`
} // @name IssuedInvitation

// Link is the part of an invitation's or a password reset's link after the #.
type Link struct {
	Secret string `json:"secret" validate:"required"`
} // @name Link

// Offer is what an invitation is for.
type Offer struct {
	Tenant    string `json:"tenant" validate:"required"`
	Role      Role   `json:"role" validate:"required"`
	Email     string `json:"email,omitzero"`
	InvitedBy string `json:"invited_by" validate:"required"`
} // @name Offer

// JoinRequest accepts an invitation.
type JoinRequest struct {
	Link
	// Required unless the invitation is for one address.
	Email    string `json:"email"`
	Password string `json:"password" validate:"required" format:"password"`
} // @name JoinRequest

// Invite makes a link for the inviter to pass on.
func (s *Service) Invite(ctx context.Context, who *Principal, request InvitationRequest) (issued IssuedInvitation, err error) {
	life := request.ExpiresIn.Or(defaultInvitationLife)
	if life <= 0 || life > maxInvitationLife {
		return issued, fault.At("/expires_in", "expires_in must be more than 0s and at most %v", maxInvitationLife)
	}
	if request.Email = strings.TrimSpace(request.Email); request.Email != "" {
		request.Email, err = parseEmail(request.Email)
	}
	if err = cmp.Or(err, request.Role.validate()); err != nil {
		return issued, err
	}
	text, now := secret.Invitation.New(), s.now()
	issued = IssuedInvitation{Secret: text, URL: s.PublicURL + "/join#" + text, Invitation: Invitation{
		ID: secret.NewID("inv"), TenantID: who.TenantID, Email: request.Email, Role: request.Role, SecretHash: secret.Hash(text),
		CreatedBy: who.Name, CreatedAt: now, ExpiresAt: database.Time(now.Add(time.Duration(life))),
	}}
	return issued, s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := database.OfTenant(tx, "invitations", who.TenantID).Where("expires_at <= ?", now).Delete(nil).Error; err != nil {
			return err
		}
		if err := cmp.Or(requireRoom(tx, "invitations", who.TenantID), requireRoom(tx, "members", who.TenantID)); err != nil {
			return err
		}
		if err := tx.Create(&issued.Invitation).Error; err != nil {
			return err
		}
		return audit.Record(tx, issued.Invitation)
	})
}

// Invitations lists those that can still be accepted.
func (s *Service) Invitations(ctx context.Context, tenantID string, page wire.Page) (wire.List[Invitation], error) {
	return database.List(ctx, s.DB, tenantID, page, database.NewestFirst(func(i *Invitation) string { return i.ID }), func(db *gorm.DB) *gorm.DB {
		return database.OfTenant(db, "invitations", tenantID).Where("expires_at > ?", s.now())
	})
}

// WithdrawInvitation ends a link.
func (s *Service) WithdrawInvitation(ctx context.Context, tenantID, id string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := audit.Record(tx, nil); err != nil {
			return err
		}
		return withdraw(tx, tenantID, id)
	})
}

func withdraw(tx *gorm.DB, tenantID, id string) error {
	return database.Found(database.OfTenant(tx, "invitations", tenantID).Where("id = ?", id).Delete(nil), "invitation", id)
}

// follow reads the invitation or password reset that a link's secret belongs to. The tenant is not known until
// then, so this query names none.
func (s *Service) follow(ctx context.Context, link Link, row any, ended string) error {
	return s.DB.Read(ctx, func(db *gorm.DB) error {
		found := db.Where("secret_hash = ? AND expires_at > ?", secret.Hash(strings.TrimSpace(link.Secret)), s.now()).Find(row)
		if found.Error == nil && found.RowsAffected == 0 {
			return fault.New(fault.NotFound, "%s", ended)
		}
		return found.Error
	})
}

const invitationEnded = "the invitation has expired, was withdrawn or has been used; ask for a new one"

// Offer describes an invitation to whoever has its link.
func (s *Service) Offer(ctx context.Context, link Link) (Offer, error) {
	var invitation Invitation
	if err := s.follow(ctx, link, &invitation, invitationEnded); err != nil {
		return Offer{}, err
	}
	team, err := s.Tenant(ctx, invitation.TenantID)
	return Offer{Tenant: team.Name, Role: invitation.Role, Email: invitation.Email, InvitedBy: invitation.CreatedBy}, err
}

// Join uses up an invitation, and signs the new member in.
func (s *Service) Join(ctx context.Context, request JoinRequest, from netip.Addr) (signIn SignIn, err error) {
	var invitation Invitation
	if err := s.follow(ctx, request.Link, &invitation, invitationEnded); err != nil {
		return signIn, err
	}
	member, err := s.newMember(ctx, Credentials{cmp.Or(strings.TrimSpace(request.Email), invitation.Email), request.Password}, from)
	if err != nil {
		return signIn, err
	}
	if invitation.Email != "" && member.Email != invitation.Email {
		return signIn, fault.At("/email", "email must be %s, whom the invitation is for", invitation.Email)
	}
	member.TenantID, member.Role = invitation.TenantID, invitation.Role
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if err := withdraw(tx, invitation.TenantID, invitation.ID); err != nil {
			return err
		}
		if signIn, err = s.admit(tx, member); err != nil {
			return err
		}
		return s.Audit.Write(tx, audit.Entry{
			TenantID: member.TenantID, Actor: member.Email, Action: "member.joined", Target: member.ID,
			Details: map[string]string{"role": string(member.Role), "invited_by": invitation.CreatedBy},
		})
	})
	return signIn, err
}
