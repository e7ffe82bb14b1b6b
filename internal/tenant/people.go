package tenant

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
)

// person is an account: one password, one identity at the provider, or both. It exists only while it has a team.
type person struct {
	ID, Email     string
	EmailVerified bool
	PasswordHash  string
	// Resets counts the password resets. It is part of the names of the sign-in throttles, so a reset starts them again.
	Resets                         int64
	Issuer, Subject, ProviderEmail string

	// members has a row for each team. The first is where a login lands.
	members []memberRow
	// signIn is the one that the request came with, if it came with one.
	signIn *signInRow
}

func (person) TableName() string { return "people" }

type memberRow struct {
	ID, TenantID, PersonID string
	Role                   Role
	CreatedAt              time.Time
	// These are for nodes of the first release.
	Email, PasswordHash, PinnedHash string
}

func (memberRow) TableName() string { return "members" }

// The conditions that find a person. Each repeats that of its index.
const (
	withPassword = "email = ? AND password_hash <> ''"
	withIdentity = "issuer = ? AND subject = ? AND subject <> ''"
)

// findPerson gives a zero person if there is none. Queries about a person name no tenant: they are how tenants are found.
func findPerson(db *gorm.DB, condition string, values ...any) (*person, error) {
	var p person
	if err := db.Where(condition, values...).Find(&p).Error; err != nil || p.ID == "" {
		return &p, err
	}
	if err := p.readMembers(db); err != nil || len(p.members) == 0 {
		return &person{}, err
	}
	p.followFirstRelease()
	return &p, nil
}

// oldestFirst orders a person's member rows. The oldest has the copy of the password, and leads even if clocks disagree.
const oldestFirst = "members.password_hash = '', members.created_at, members.id"

func (p *person) readMembers(db *gorm.DB) error {
	return db.Where("person_id = ?", p.ID).Order(oldestFirst).Find(&p.members).Error
}

// personByEmail finds only an account with a password.
func (s *Service) personByEmail(ctx context.Context, email string) (*person, error) {
	if err := s.adopt(ctx, email); err != nil {
		return nil, err
	}
	return database.Query(ctx, s.DB, func(db *gorm.DB) (*person, error) { return findPerson(db, withPassword, email) })
}

func (s *Service) personOfMember(ctx context.Context, member Member) (*person, error) {
	if member.PersonID != "" {
		return database.Query(ctx, s.DB, func(db *gorm.DB) (*person, error) { return findPerson(db, "id = ?", member.PersonID) })
	}
	p, err := s.personByEmail(ctx, member.Email)
	if err == nil && p.memberOf(member.TenantID) == nil {
		return nil, fault.New(fault.Conflict, "%s has another account; log in to that one, and have it invited to this team", member.Email)
	}
	return p, err
}

// lockPerson comes before every change to a person, their teams or their sign-ins. So a change of password either
// ends a sign-in that is starting, or prevents it.
func lockPerson(tx *gorm.DB, id string) (*person, error) {
	if err := tx.Exec("UPDATE people SET resets = resets WHERE id = ?", id).Error; err != nil {
		return nil, err
	}
	if err := lockAgainstFirstRelease(tx, id); err != nil {
		return nil, err
	}
	return findPerson(tx, "id = ?", id)
}

var errAddressTaken = &fault.Error{Kind: fault.Conflict, Pointer: "/email", Detail: "this email already has an account; log in with it"}

func (p *person) create(tx *gorm.DB) error {
	p.ID = secret.NewID("per")
	if err := p.clearLeftovers(tx); err != nil {
		return err
	}
	err := tx.Create(p).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return errAddressTaken
	}
	return err
}

// save stores a locked person after a change to them or to their teams.
func (p *person) save(tx *gorm.DB) error {
	if err := p.readMembers(tx); err != nil {
		return err
	}
	if len(p.members) == 0 {
		return tx.Delete(p).Error
	}
	if err := tx.Select("email_verified", "password_hash", "resets", "issuer", "subject", "provider_email").Updates(p).Error; err != nil {
		return err
	}
	return p.copyForFirstRelease(tx)
}

// memberOf is nil if the person is not in that tenant.
func (p *person) memberOf(tenantID string) *memberRow {
	for i := range p.members {
		if p.members[i].TenantID == tenantID {
			return &p.members[i]
		}
	}
	return nil
}

// rowsIn has the person's rows, of all teams, in a table that has a member_id.
func (p *person) rowsIn(tx *gorm.DB, table string) *gorm.DB {
	return tx.Table(table).Where("member_id IN (SELECT id FROM members WHERE person_id = ?)", p.ID)
}
