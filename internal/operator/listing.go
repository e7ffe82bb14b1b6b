package operator

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

const checksWindow = 24 * time.Hour

// Tenant is a tenant as the operator sees it.
type Tenant struct {
	ID        string    `json:"id" validate:"required"`
	Name      string    `json:"name" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
	Suspended bool      `json:"suspended" validate:"required"`
	// What its members are told.
	SuspensionReason string `json:"suspension_reason,omitzero"`
	// The e-mail addresses of the members with the owner role.
	Owners []string `json:"owners" validate:"required"`
	// In the last 24 hours, on all nodes.
	Checks int64 `json:"checks" validate:"required" format:"int64"`
	// How many of those were rejected.
	Rejected int64 `json:"rejected" validate:"required" format:"int64"`
	// How many API keys it has that are not revoked.
	Keys int `json:"keys" validate:"required"`
	Room
} // @name OperatedTenant

// Filter narrows and orders a list of tenants.
type Filter struct {
	// Search is part of an id, a name or an owner's address.
	Search        string
	HeaviestFirst bool
}

type tenantRow struct {
	ID, Name  string
	CreatedAt time.Time
	catalog.TenantTerms
}

func findTenant(db *gorm.DB, id string) (row tenantRow, err error) {
	err = database.Found(db.Table("tenants").Where("id = ?", id).Take(&row), "tenant", id)
	return row, err
}

// Tenant returns one tenant. It is no report, since the operator must get through to a tenant whose reports hold up others'.
func (s *Service) Tenant(ctx context.Context, id string) (found Tenant, err error) {
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		row, err := findTenant(db, id)
		if err != nil {
			return err
		}
		described, err := s.describe(db, []tenantRow{row})
		if err == nil {
			found = described[0]
		}
		return err
	})
	return found, err
}

// List has the newest tenants first, or those with the most checks.
func (s *Service) List(ctx context.Context, filter Filter, page wire.Page) (list wire.List[Tenant], err error) {
	err = s.DB.Report(ctx, actor, func(db *gorm.DB) error {
		rows, err := s.pageOf(db, filter, page)
		if err == nil {
			list.NextCursor = rows.NextCursor
			list.Items, err = s.describe(db, rows.Items)
		}
		return err
	})
	return list, err
}

func (s *Service) pageOf(db *gorm.DB, filter Filter, page wire.Page) (wire.List[tenantRow], error) {
	matching := db.Table("tenants")
	if search := strings.TrimSpace(filter.Search); search != "" {
		byName := database.Containing(db.Table("tenants"), "id || ' ' || name", search).Select("id")
		byOwner := database.Containing(tenant.AllOwners(db), "email", search).Select("tenant_id")
		matching = matching.Where("id IN (?) OR id IN (?)", byName, byOwner)
	}
	if !filter.HeaviestFirst {
		return database.Paginate(matching, page, database.NewestFirst(func(row *tenantRow) string { return row.ID }))
	}
	var rows []tenantRow
	if err := matching.Order("id DESC").Find(&rows).Error; err != nil {
		return wire.List[tenantRow]{}, err
	}
	totals, err := s.Usage.Totals(db, idsOf(rows), checksWindow)
	if err != nil {
		return wire.List[tenantRow]{}, err
	}
	slices.SortStableFunc(rows, func(a, b tenantRow) int { return cmp.Compare(totals[b.ID].Checks, totals[a.ID].Checks) })
	return cut(rows, page)
}

// cut takes a page of a ranking. Its cursor is a place in the ranking, since the figures move between two calls.
func cut(ranked []tenantRow, page wire.Page) (list wire.List[tenantRow], err error) {
	start, err := strconv.Atoi(cmp.Or(page.Cursor, "0"))
	if err != nil || start < 0 {
		return list, database.ErrCursor
	}
	if list.Items = ranked[min(start, len(ranked)):]; len(list.Items) > page.Limit {
		list.Items, list.NextCursor = list.Items[:page.Limit], new(strconv.Itoa(start+page.Limit))
	}
	return list, nil
}

func idsOf(rows []tenantRow) []string {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	return ids
}

func (s *Service) describe(db *gorm.DB, rows []tenantRow) ([]Tenant, error) {
	totals, errTotals := s.Usage.Totals(db, idsOf(rows), checksWindow)
	owners, errOwners := ownersOf(db, idsOf(rows))
	tenants, err := make([]Tenant, len(rows)), cmp.Or(errTotals, errOwners)
	for i := 0; i < len(rows) && err == nil; i++ {
		row, t := &rows[i], &tenants[i]
		*t = Tenant{
			ID: row.ID, Name: row.Name, CreatedAt: row.CreatedAt, Suspended: row.Suspended, SuspensionReason: row.SuspensionReason,
			Owners: owners[row.ID], Checks: totals[row.ID].Checks, Rejected: totals[row.ID].Rejected,
		}
		t.Room, err = s.room(db, row)
		t.Keys = t.Use[ceiling.Keys]
	}
	return tenants, err
}

func ownersOf(db *gorm.DB, tenantIDs []string) (map[string][]string, error) {
	owners := map[string][]string{}
	var tenantID, email string
	rows := tenant.AllOwners(db).Where(database.AnyOf(db, "tenant_id", tenantIDs)).Select("tenant_id, email").Order("email")
	return owners, database.EachRow(rows, []any{&tenantID, &email}, func() error {
		owners[tenantID] = append(owners[tenantID], email)
		return nil
	})
}
