package tenant

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Nodes of the first release share the database during an upgrade. They know no people: they find a member by
// members.email, which is unique, and take the password from that row. So a person's first member row has their address
// and a copy of their password. Their other rows have a stand-in address and no password, and no login there opens them.

// standInAddress is unique, and is no address that a login accepts.
func standInAddress(email, memberID string) string { return email + " (" + memberID + ")" }

// names has what a new node and an old one put down as the maker of a token or an invitation.
func (m *Member) names() []string { return []string{m.Email, standInAddress(m.Email, m.ID)} }

// copyForFirstRelease keeps the first row up to date. An old node would change a password in that row alone, and leave
// the sign-ins of other teams and the provider's link. So the copy of a person who has either is pinned: a constraint
// then makes such a change fail.
func (p *person) copyForFirstRelease(tx *gorm.DB) error {
	first, pinned := p.members[0], ""
	if len(p.members) > 1 || p.Subject != "" {
		pinned = p.PasswordHash
	}
	if first.PasswordHash == p.PasswordHash && first.PinnedHash == pinned {
		return nil
	}
	return memberIn(tx, first.TenantID, first.ID).
		Where("NOT EXISTS (SELECT 1 FROM members other WHERE other.email = ? AND other.id <> ?)", p.Email, first.ID).
		Updates(map[string]any{"email": p.Email, "password_hash": p.PasswordHash, "pinned_hash": pinned}).Error
}

// followFirstRelease prefers the copy of the password, which an old node may have changed.
func (p *person) followFirstRelease() {
	if hash := p.members[0].PasswordHash; hash != "" {
		p.PasswordHash = hash
	}
}

// lockAgainstFirstRelease locks the copy, if an old node could change it.
func lockAgainstFirstRelease(tx *gorm.DB, personID string) error {
	return tx.Exec("UPDATE members SET role = role WHERE person_id = ? AND password_hash <> '' AND pinned_hash = ''", personID).Error
}

// adopt makes the person of a member whom an old node admitted, if there is such a member.
func (s *Service) adopt(ctx context.Context, email string) error {
	var member memberRow
	err := s.DB.Read(ctx, func(db *gorm.DB) error { return db.Where("email = ? AND person_id IS NULL", email).Find(&member).Error })
	if err != nil || member.ID == "" {
		return err
	}
	p := person{ID: member.ID, Email: member.Email, PasswordHash: member.PasswordHash}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := p.clearLeftovers(tx); err != nil {
			return err
		}
		// An old node that removes a person's first row lets anyone register their address. The person keeps it.
		created := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&p)
		if created.RowsAffected == 0 {
			return created.Error
		}
		return memberIn(tx, member.TenantID, member.ID).Update("person_id", p.ID).Error
	})
}

// clearLeftovers frees p's address and identity from people whose last member row an old node has deleted.
func (p *person) clearLeftovers(tx *gorm.DB) error {
	return tx.Where("email = ? OR "+withIdentity, p.Email, p.Issuer, p.Subject).Where(withoutTeam).Delete(&person{}).Error
}

const withoutTeam = "NOT EXISTS (SELECT 1 FROM members WHERE members.person_id = people.id)"
