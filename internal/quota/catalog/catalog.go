// Package catalog stores plans, API keys and owners, and keeps all of them in process for checks.
package catalog

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	// keptRevisions is how far behind a node may be and still catch up change by change.
	keptRevisions = 10_000
	pruneEvery    = 100

	kindPlan = "plan"
	kindKey  = "key"
)

// Store edits the catalog. An edit is live on this node when it returns, and on the others at their
// next poll.
type Store struct {
	db       *database.DB
	cache    *Cache
	ceilings Ceilings
	now      func() time.Time
}

// NewStore returns a store whose edits reach cache at once.
func NewStore(db *database.DB, cache *Cache, ceilings Ceilings, now func() time.Time) *Store {
	return &Store{db: db, cache: cache, ceilings: ceilings, now: func() time.Time { return database.Time(now()) }}
}

// tenantRows queries one tenant's part of the catalog.
type tenantRows struct {
	tx       *gorm.DB
	tenantID string
	now      time.Time
}

func (r tenantRows) in(table string) *gorm.DB { return database.OfTenant(r.tx, table, r.tenantID) }

func (s *Store) read(ctx context.Context, tenantID string, work func(tenantRows) error) error {
	return s.db.Read(ctx, func(db *gorm.DB) error { return work(tenantRows{db, tenantID, s.now()}) })
}

func listOf[Row any](ctx context.Context, s *Store, tenantID string, page wire.Page, order database.Order[Row], query func(tenantRows) *gorm.DB) (wire.List[Row], error) {
	return database.List(ctx, s.db, tenantID, page, order, func(db *gorm.DB) *gorm.DB { return query(tenantRows{db, tenantID, s.now()}) })
}

// edit is a transaction that has the catalog to itself, so what it reads stays true until it commits.
type edit struct {
	tenantRows
	revision int64
}

func (s *Store) edit(ctx context.Context, tenantID string, work func(edit) error) error {
	var e edit
	err := s.db.WriteInTurn(ctx, tenantID, func(tx *gorm.DB) (err error) {
		if e, err = s.begin(tx, tenantID); err != nil {
			return err
		}
		return work(e)
	})
	if err == nil {
		s.cache.reach(ctx, e.revision)
	}
	return err
}

func (s *Store) begin(tx *gorm.DB, tenantID string) (edit, error) {
	e := edit{tenantRows: tenantRows{tx, tenantID, s.now()}}
	err := tx.Raw("UPDATE catalog_revision SET revision = revision + 1 RETURNING revision").Scan(&e.revision).Error
	if err == nil && e.revision%pruneEvery == 0 {
		err = tx.Exec("DELETE FROM catalog_changes WHERE revision <= ?", e.revision-keptRevisions).Error
	}
	return e, err
}

// changed tells every node to load a plan or a key again.
func (e edit) changed(kind, name string) error {
	return e.tx.Exec("INSERT INTO catalog_changes (revision, tenant_id, kind, name) VALUES (?, ?, ?, ?)",
		e.revision, e.tenantID, kind, name).Error
}

// changedAll is changed for each of the names that a query selects.
func (e edit) changedAll(kind string, rows *gorm.DB, nameColumn string) error {
	return e.tx.Exec("INSERT INTO catalog_changes (revision, tenant_id, kind, name) ?",
		rows.Select("CAST(? AS BIGINT), tenant_id, CAST(? AS TEXT), "+nameColumn, e.revision, kind)).Error
}
