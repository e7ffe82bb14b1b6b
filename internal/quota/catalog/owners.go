package catalog

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Owner is what a tenant has agreed with one of its customers.
type Owner struct {
	// Read-only.
	Owner wire.Identifier `json:"owner,omitzero" swaggertype:"string" example:"acme"`
	// Saving moves all the owner's keys to this plan, and it is the default for new ones.
	Plan string `json:"plan,omitzero"`
	plan.Terms
	// Read-only.
	UpdatedAt time.Time `json:"updated_at,omitzero" format:"date-time"`
} // @name Owner

type ownerRow struct {
	TenantID, Name, Plan, Terms string
	UpdatedAt                   time.Time
}

func (ownerRow) TableName() string { return "owners" }

func (o *ownerRow) decode() (Owner, error) {
	owner := Owner{Owner: wire.Identifier(o.Name), Plan: o.Plan, UpdatedAt: o.UpdatedAt}
	err := decodeStored(o.Terms, &owner.Terms)
	return owner, err
}

func (r tenantRows) owner(name string) *gorm.DB { return r.in("owners").Where("name = ?", name) }

// PutOwner replaces an owner's terms. A large owner's keys move to its plan only after that, so a failure can leave
// some behind. Saving again moves the rest.
func (s *Store) PutOwner(ctx context.Context, tenantID, name string, body *Owner) (saved Owner, created bool, err error) {
	row, err := newOwnerRow(tenantID, name, body)
	if err != nil {
		return saved, false, err
	}
	var large bool
	err = s.edit(ctx, tenantID, func(e edit) (err error) {
		if err := s.requireRoomForTerms(e, &row); err != nil {
			return err
		}
		if created, err = e.replaceOwner(&row); err != nil {
			return err
		}
		if created {
			if err := s.requireRoomForOwner(e); err != nil {
				return err
			}
		}
		large, err = e.changedOwner(row.Name, row.Plan)
		return err
	})
	if err == nil && large && row.Plan != "" {
		err = s.moveLargeOwner(context.WithoutCancel(ctx), &row)
	}
	return Owner{Owner: wire.Identifier(row.Name), Plan: row.Plan, Terms: body.Terms, UpdatedAt: row.UpdatedAt}, created, err
}

func newOwnerRow(tenantID, name string, body *Owner) (row ownerRow, err error) {
	if name, err = wire.Label("owner", name); err != nil {
		return row, err
	}
	if body.Owner != "" && string(body.Owner) != name {
		return row, fault.At("/owner", "owner is %q, but the path names %q", wire.Excerpt(string(body.Owner)), name)
	}
	if err := body.Validate(); err != nil {
		return row, err
	}
	terms, err := wire.Encode(body.Terms)
	return ownerRow{TenantID: tenantID, Name: name, Plan: body.Plan, Terms: string(terms)}, err
}

func (e edit) replaceOwner(row *ownerRow) (created bool, err error) {
	if row.Plan != "" {
		if err := e.requirePlan(row.Plan); err != nil {
			return false, err
		}
	}
	replaced := e.owner(row.Name).Delete(nil)
	if replaced.Error != nil {
		return false, replaced.Error
	}
	row.UpdatedAt = e.now
	return replaced.RowsAffected == 0, e.tx.Create(row).Error
}

// Owner returns an owner's terms.
func (s *Store) Owner(ctx context.Context, tenantID, name string) (Owner, error) {
	var row ownerRow
	err := s.read(ctx, tenantID, func(r tenantRows) error { return database.Found(r.owner(name).Take(&row), "owner", name) })
	if err != nil {
		return Owner{}, err
	}
	return row.decode()
}

// TermsOf returns the terms of those among some owners that have any.
func (s *Store) TermsOf(ctx context.Context, tenantID string, owners []string) (map[string]*plan.Terms, error) {
	names := make([]ownerName, len(owners))
	for i, owner := range owners {
		names[i] = ownerName{tenantID, owner}
	}
	rows, err := database.Query(ctx, s.db, func(db *gorm.DB) ([]ownerRow, error) { return database.Lookup[ownerRow](db, "owners", names) })
	terms := make(map[string]*plan.Terms, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		terms[rows[i].Name] = &plan.Terms{}
		err = decodeStored(rows[i].Terms, terms[rows[i].Name])
	}
	return terms, err
}

// Owners lists the owners that have terms, by name.
func (s *Store) Owners(ctx context.Context, tenantID, search string, page wire.Page) (wire.List[Owner], error) {
	byName := database.Order[ownerRow]{Column: "name", Of: func(o *ownerRow) string { return o.Name }}
	rows, err := listOf(ctx, s, tenantID, page, byName, func(r tenantRows) *gorm.DB { return database.Containing(r.in("owners"), "name", search) })
	list := wire.List[Owner]{Items: make([]Owner, len(rows.Items)), NextCursor: rows.NextCursor}
	for i := 0; i < len(rows.Items) && err == nil; i++ {
		list.Items[i], err = rows.Items[i].decode()
	}
	return list, err
}

// DeleteOwner removes an owner's terms. Its keys stay on their plans, and its counters stay.
func (s *Store) DeleteOwner(ctx context.Context, tenantID, name string) error {
	return s.edit(ctx, tenantID, func(e edit) error {
		if err := database.Found(e.owner(name).Delete(nil), "owner", name); err != nil {
			return err
		}
		_, err := e.changedOwner(name, "")
		return err
	})
}
