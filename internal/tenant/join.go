package tenant

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/fault"
)

// JoinRequest accepts an invitation.
type JoinRequest struct {
	Link
	// Required unless the invitation is for one address.
	Email string `json:"email"`
	// A new one or, if the address has an account, that account's.
	Password string `json:"password" validate:"required" format:"password"`
} // @name JoinRequest

// Join uses up an invitation, and signs the new member in.
func (s *Service) Join(ctx context.Context, request JoinRequest, from netip.Addr) (SignIn, error) {
	if err := s.requirePasswords(); err != nil {
		return SignIn{}, err
	}
	invitation, err := s.invitation(ctx, request.Link)
	if err != nil {
		return SignIn{}, err
	}
	email, err := parseEmail(cmp.Or(strings.TrimSpace(request.Email), invitation.Email))
	if err != nil {
		return SignIn{}, err
	}
	if invitation.Email != "" && email != invitation.Email {
		return SignIn{}, fault.At("/email", "email must be %s, whom the invitation is for", invitation.Email)
	}
	who, err := s.knownOrNew(ctx, email, request.Password, from)
	if err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, who, s.invitingTeam(invitation))
}

// knownOrNew checks the password if the address has an account, and otherwise makes one with it.
func (s *Service) knownOrNew(ctx context.Context, email, password string, from netip.Addr) (entrant, error) {
	p, err := s.personByEmail(ctx, email)
	if err = cmp.Or(err, required("password", password)); err != nil {
		return nil, err
	}
	if p.ID == "" {
		return s.newcomer(ctx, email, password, from)
	}
	err = s.verify(ctx, p, password, from)
	if errors.Is(err, errWrongPassword) {
		err = &fault.Error{Kind: fault.Conflict, Pointer: "/password", Detail: "this email already has an account, with another password; give that one"}
	}
	return verified(p), err
}

// Accept uses up an invitation for someone who is signed in, and switches to its team.
func (s *Service) Accept(ctx context.Context, who *Principal, link Link) (SignIn, error) {
	p, err := s.personOf(ctx, who.SignInID)
	if err != nil {
		return SignIn{}, err
	}
	invitation, err := s.invitation(ctx, link)
	if err != nil {
		return SignIn{}, err
	}
	// Whoever has the link could register its address with a password anyway, so such an address needs no proof.
	if err := invitation.requireAddress(p.Email, p.EmailVerified || p.PasswordHash != ""); err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, signedIn(p.ID, who.SignInID), s.invitingTeam(invitation))
}

func (i *Invitation) requireAddress(email string, trusted bool) error {
	switch {
	case i.Email == "":
	case i.Email != email:
		return fault.New(fault.Forbidden, "the invitation is for %s, and you are signed in as %s", i.Email, cmp.Or(email, "someone else"))
	case !trusted:
		return fault.New(fault.Forbidden, "the invitation is only for %s, and the provider has not verified that address; ask for one that names no address", i.Email)
	}
	return nil
}

func (s *Service) invitingTeam(invitation *Invitation) destination {
	return func(tx *gorm.DB, p *person) (*memberRow, error) {
		if err := withdraw(tx, invitation.TenantID, invitation.ID); err != nil {
			return nil, err
		}
		member, err := s.addMember(tx, p, invitation.TenantID, invitation.Role)
		if err != nil {
			return nil, err
		}
		return member, s.Audit.Write(tx, audit.Entry{
			TenantID: member.TenantID, Actor: p.Email, Action: "member.joined", Target: member.ID,
			Details: map[string]string{"role": string(member.Role), "invited_by": invitation.CreatedBy},
		})
	}
}
