package tenant

import (
	"context"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
)

// mostTeams is how many tenants one person may be a member of.
const mostTeams = 50

// Every way in has two halves, which combine freely: who comes, and to which team.
type (
	// An entrant locks or creates a person.
	entrant func(tx *gorm.DB) (*person, error)
	// A destination finds or creates that person's member row.
	destination func(tx *gorm.DB, p *person) (*memberRow, error)
)

// enter signs a person in to a team, in one transaction.
func (s *Service) enter(ctx context.Context, who entrant, where destination) (signIn SignIn, err error) {
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		p, err := who(tx)
		if err != nil {
			return err
		}
		member, err := where(tx, p)
		if err != nil {
			return err
		}
		if signIn, err = s.signInTo(tx, member, p.signIn); err != nil {
			return err
		}
		return p.save(tx)
	})
	return signIn, err
}

// ownTeam is a team that the person is in. Without an id, it is the one that they have been in longest.
func ownTeam(tenantID string) destination {
	return func(_ *gorm.DB, p *person) (*memberRow, error) {
		if tenantID == "" {
			return &p.members[0], nil
		}
		if member := p.memberOf(tenantID); member != nil {
			return member, nil
		}
		return nil, &fault.Error{Kind: fault.Forbidden, Pointer: "/tenant_id", Detail: p.Email + " is not a member of that team"}
	}
}

func (s *Service) addMember(tx *gorm.DB, p *person, tenantID string, role Role) (*memberRow, error) {
	switch {
	case p.memberOf(tenantID) != nil:
		return nil, fault.New(fault.Conflict, "%s already has an account in this team; log in with it", p.Email)
	case len(p.members) >= mostTeams:
		return nil, fault.New(fault.Conflict, "one person may be in at most %d teams; leave or delete one first", mostTeams)
	}
	member := &memberRow{ID: secret.NewID("mem"), TenantID: tenantID, PersonID: p.ID, Role: role, CreatedAt: s.now()}
	member.Email = standInAddress(p.Email, member.ID)
	return member, tx.Create(member).Error
}
