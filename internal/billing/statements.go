package billing

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxExported = 250_000
	exportPage  = 5000
)

// Statement is one owner's use of one calendar rule in one cycle.
type Statement struct {
	// The same for as long as the tenant exists.
	ID    string `json:"id" validate:"required"`
	Owner string `json:"owner" validate:"required"`
	// The plan of the cycle's last check.
	Plan string    `json:"plan" validate:"required"`
	Rule string    `json:"rule" validate:"required"`
	From time.Time `json:"from" validate:"required" format:"date-time"`
	// The first moment of the next cycle.
	To time.Time `json:"to" validate:"required" format:"date-time"`
	// The sum of included, credits and overage.
	Used     int64 `json:"used" validate:"required" format:"int64"`
	Included int64 `json:"included" validate:"required" format:"int64"`
	Credits  int64 `json:"credits" validate:"required" format:"int64"`
	Overage  int64 `json:"overage" validate:"required" format:"int64"`
	// A final statement never changes.
	Final bool `json:"final" validate:"required"`
} // @name Statement

type statementRow struct {
	TenantID, ID, Owner, Plan, Rule                   string
	StartsAt, EndsAt, Used, Credits, Overage, Version int64
	Final                                             bool
}

type statementKey struct{ TenantID, ID string }

func (r *statementRow) view() Statement {
	return Statement{
		ID: r.ID, Owner: r.Owner, Plan: r.Plan, Rule: r.Rule, From: time.UnixMicro(r.StartsAt).UTC(), To: time.UnixMicro(r.EndsAt).UTC(),
		Used: r.Used, Included: max(r.Used-r.Credits-r.Overage, 0), Credits: r.Credits, Overage: r.Overage, Final: r.Final,
	}
}

// Filter chooses statements. A field that is left out keeps all.
type Filter struct {
	Owner, Plan, Rule string
	// A cycle is kept if any of it lies from From until To.
	From, To time.Time
	Final    *bool
	// Used leaves out the cycles in which nothing was.
	Used bool
}

// Statements lists the cycles that end last first.
func (s *Service) Statements(ctx context.Context, tenantID string, filter Filter, page wire.Page) (wire.List[Statement], error) {
	rows, err := database.List(ctx, s.db, tenantID, page, database.NewestFirst(func(r *statementRow) string { return r.ID }), func(db *gorm.DB) *gorm.DB {
		query := database.Matching(database.OfTenant(db, "statements", tenantID), map[string]string{"owner": filter.Owner, "plan": filter.Plan, "rule": filter.Rule})
		if !filter.From.IsZero() {
			query = query.Where("ends_at > ?", filter.From.UnixMicro())
		}
		if !filter.To.IsZero() {
			query = query.Where("starts_at < ?", filter.To.UnixMicro())
		}
		if filter.Used {
			query = query.Where("used > 0")
		}
		if filter.Final != nil {
			query = query.Where("final = ?", *filter.Final)
		}
		return query
	})
	return wire.MapList(rows, (*statementRow).view), err
}

// Export writes statements as CSV. After an error, what it has written is not whole.
func (s *Service) Export(ctx context.Context, file io.Writer, tenantID string, filter Filter) error {
	lines := csv.NewWriter(file)
	_ = lines.Write([]string{"id", "owner", "plan", "rule", "from", "to", "used", "included", "credits", "overage", "final"}) // Error reports it
	for page, written := (wire.Page{Limit: exportPage}), 0; written < maxExported; written += exportPage {
		list, err := s.Statements(ctx, tenantID, filter, page)
		if err != nil {
			return err
		}
		for i := range list.Items {
			_ = lines.Write(list.Items[i].cells())
		}
		if lines.Flush(); list.NextCursor == nil {
			return lines.Error()
		}
		page.Cursor = *list.NextCursor
	}
	return fault.New(fault.Invalid, "a file may have at most 250,000 statements; ask for a shorter time, or for one plan or rule")
}

func (s *Statement) cells() []string {
	cells := []string{s.ID, wire.Cell(s.Owner), wire.Cell(s.Plan), wire.Cell(s.Rule), s.From.Format(time.RFC3339), s.To.Format(time.RFC3339)}
	for _, figure := range []int64{s.Used, s.Included, s.Credits, s.Overage} {
		cells = append(cells, strconv.FormatInt(figure, 10))
	}
	return append(cells, strconv.FormatBool(s.Final))
}
