package tenant

import (
	"cmp"
	"context"
	"net/netip"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Membership is one of a person's teams.
type Membership struct {
	// The tenant's.
	ID   string `json:"id" validate:"required"`
	Name string `json:"name" validate:"required"`
	// Yours, in that tenant.
	Role Role `json:"role" validate:"required"`
} // @name Membership

// NewTeam starts another tenant.
type NewTeam struct {
	Name string `json:"name" validate:"required" example:"Acme"`
} // @name NewTenant

// Teams lists all of the caller's teams, the one where a login lands first.
func (s *Service) Teams(ctx context.Context, who *Principal) (list wire.List[Membership], err error) {
	p, err := s.personOf(ctx, who.SignInID)
	if err != nil {
		return list, err
	}
	list.Items = []Membership{}
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		return db.Table("members").Select("tenants.id, tenants.name, members.role").Joins("JOIN tenants ON tenants.id = members.tenant_id").
			Where("person_id = ?", p.ID).Order(oldestFirst).Scan(&list.Items).Error
	})
	return list, err
}

// Switch takes a sign-in to another of its person's teams. It takes the token, not a Principal, because it also works
// when the token's own team is gone.
func (s *Service) Switch(ctx context.Context, token string, choice Choice) (SignIn, error) {
	var parsed claims
	if secret.ManagementToken.Fits(token) {
		_, err := s.authenticateToken(ctx, token)
		return SignIn{}, cmp.Or(err, error(errNoPerson))
	}
	if !s.readJWT(token, issuer, &parsed) {
		return SignIn{}, errSignedOut
	}
	p, err := s.personOf(ctx, parsed.ID)
	if err != nil {
		return SignIn{}, err
	}
	if _, err := s.attempt(ctx, switchesByPerson.of(p.ID)); err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, signedIn(p.ID, parsed.ID), choice.team())
}

// StartTeam makes the caller the owner of a new tenant, and switches to it.
func (s *Service) StartTeam(ctx context.Context, who *Principal, team NewTeam, from netip.Addr) (SignIn, error) {
	p, err := s.personOf(ctx, who.SignInID)
	if err != nil {
		return SignIn{}, err
	}
	name, err := wire.Label("name", team.Name)
	if err != nil {
		return SignIn{}, err
	}
	if _, err := s.attempt(ctx, signUpsByAddress.of(network(from))); err != nil {
		return SignIn{}, err
	}
	return s.enter(ctx, signedIn(p.ID, who.SignInID), s.newTeam(name))
}

// memberTables have what a person holds through one member row, but for all their teams.
var memberTables = []string{"sign_ins", "password_resets"}

// handOver moves the sign-ins and reset links of members who are about to go to another team of the same person, where
// there is one. A moved sign-in's token names the old team, so all that it can do is switch. A team that is being deleted
// takes none, or two deletions could wait for each other.
func handOver(tx *gorm.DB, leaving *gorm.DB) error {
	const pairs = "members gone JOIN members other ON other.person_id = gone.person_id AND other.id <> gone.id " +
		"JOIN tenants ON tenants.id = other.tenant_id AND NOT tenants.deleting"
	for _, table := range memberTables {
		err := tx.Exec("UPDATE "+table+" SET (member_id, tenant_id) = "+
			"(SELECT other.id, other.tenant_id FROM "+pairs+" WHERE gone.id = "+table+".member_id ORDER BY other.id LIMIT 1) "+
			"WHERE member_id IN (SELECT gone.id FROM "+pairs+" WHERE gone.id IN (?))", leaving).Error
		if err != nil {
			return err
		}
	}
	return nil
}
