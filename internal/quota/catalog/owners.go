package catalog

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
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
	wire.Warned
} // @name Owner

// ETag changes with the plan and the terms.
func (o Owner) ETag() string { return wire.Tag(o.Plan, o.Terms) }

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

// DealsOn counts the owners on a plan that have a deal for a rule.
func (s *Store) DealsOn(ctx context.Context, tenantID, planName, rule string) (owners int64, err error) {
	err = s.read(ctx, tenantID, func(r tenantRows) error {
		keysOnPlan := r.liveKeys().Where("owner = owners.name AND plan = ?", planName).Select("1")
		onPlan := r.in("owners").Where("plan = ? OR EXISTS (?)", planName, keysOnPlan)
		return database.Containing(onPlan, "terms", `"`+rule+`":{"`).Count(&owners).Error
	})
	return owners, err
}

// PlansOf lists the plans that an owner's live keys are on.
func (s *Store) PlansOf(ctx context.Context, tenantID, owner string) (names []string, err error) {
	err = s.read(ctx, tenantID, func(r tenantRows) error {
		return r.liveKeys().Where("owner = ?", owner).Distinct().Order("plan").Pluck("plan", &names).Error
	})
	return names, err
}
