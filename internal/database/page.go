package database

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Order is a unique column that a list is sorted by.
type Order[Row any] struct {
	Column     string
	Descending bool
	Numeric    bool
	// Of reads the column from a row.
	Of func(*Row) string
}

// NewestFirst orders rows by an id that sorts by time.
func NewestFirst[Row any](id func(*Row) string) Order[Row] {
	return Order[Row]{Column: "id", Descending: true, Of: id}
}

// ErrCursor reports a cursor that no list gave out.
var ErrCursor = fault.New(fault.Invalid, "cursor must be the next_cursor of an earlier page")

// Paginate fetches one page of a query.
func Paginate[Row any](query *gorm.DB, page wire.Page, order Order[Row]) (wire.List[Row], error) {
	list := wire.List[Row]{Items: []Row{}}
	beyond, direction := " > ?", ""
	if order.Descending {
		beyond, direction = " < ?", " DESC"
	}
	if page.Cursor != "" {
		last, ok := order.parse(page.Cursor)
		if !ok {
			return list, ErrCursor
		}
		query = query.Where(order.Column+beyond, last)
	}
	err := query.Order(order.Column + direction).Limit(page.Limit + 1).Find(&list.Items).Error
	if len(list.Items) > page.Limit {
		list.Items = list.Items[:page.Limit]
		list.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(order.Of(&list.Items[page.Limit-1]))))
	}
	return list, err
}

// List is Paginate outside a transaction. A search may read all of a tenant's rows, so tenants take turns.
func List[Row any](ctx context.Context, db *DB, tenantID string, page wire.Page, order Order[Row], query func(*gorm.DB) *gorm.DB) (list wire.List[Row], err error) {
	err = db.readList(ctx, tenantID, func(session *gorm.DB) (err error) {
		list, err = Paginate(query(session), page, order)
		return err
	})
	return list, err
}

// ListNewest fetches one page of all of a tenant's rows of a table, the newest first.
func ListNewest[Row any](ctx context.Context, db *DB, table, tenantID string, page wire.Page, id func(*Row) string) (wire.List[Row], error) {
	return List(ctx, db, tenantID, page, NewestFirst(id), func(session *gorm.DB) *gorm.DB { return OfTenant(session, table, tenantID) })
}

func (o Order[Row]) parse(cursor string) (last any, ok bool) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !o.Numeric {
		return string(text), err == nil && Storable(string(text))
	}
	number, err := strconv.ParseInt(string(text), 10, 64)
	return number, err == nil
}

// Storable reports whether PostgreSQL accepts text as a value.
func Storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// Containing keeps the rows in which expression holds text, whatever its case. Empty text keeps all.
func Containing(query *gorm.DB, expression, text string) *gorm.DB {
	if text == "" {
		return query
	}
	return query.Where("LOWER("+expression+`) LIKE LOWER(?) ESCAPE '\'`, "%"+likeEscaper.Replace(text)+"%")
}

// Matching keeps the rows in which each column has its value. An empty value keeps all.
func Matching(query *gorm.DB, values map[string]string) *gorm.DB {
	for _, column := range slices.Sorted(maps.Keys(values)) {
		if value := values[column]; value != "" {
			query = query.Where(column+" = ?", value)
		}
	}
	return query
}

// OfTenant starts a query on one tenant's rows of a table.
func OfTenant(tx *gorm.DB, table, tenantID string) *gorm.DB {
	return tx.Table(table).Where(table+".tenant_id = ?", tenantID)
}
