// Package catalog stores plans, API keys and owners, and keeps all of them in process for checks.
package catalog

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Store edits the catalog. An edit is live on this node when it returns, and on the others at their
// next poll.
type Store struct {
	// CanHandOff lets plans with handoff be saved. It must be set before the first edit.
	CanHandOff bool

	db    *database.DB
	cache *Cache
	now   func() time.Time
}

// NewStore returns a store whose edits reach cache at once.
func NewStore(db *database.DB, cache *Cache, now func() time.Time) *Store {
	return &Store{db: db, cache: cache, now: func() time.Time { return database.Time(now()) }}
}

// tenantRows queries one tenant's part of the catalog.
type tenantRows struct {
	tx       *gorm.DB
	tenantID string
	now      time.Time
}

func (r tenantRows) in(table string) *gorm.DB { return database.OfTenant(r.tx, table, r.tenantID) }

func (r tenantRows) tenant() *gorm.DB { return r.tx.Table("tenants").Where("id = ?", r.tenantID) }

func (s *Store) read(ctx context.Context, tenantID string, work func(tenantRows) error) error {
	return s.db.Read(ctx, func(db *gorm.DB) error { return work(tenantRows{db, tenantID, s.now()}) })
}

func listOf[Row any](ctx context.Context, s *Store, tenantID string, page wire.Page, order database.Order[Row], query func(tenantRows) *gorm.DB) (wire.List[Row], error) {
	return database.List(ctx, s.db, tenantID, page, order, func(db *gorm.DB) *gorm.DB { return query(tenantRows{db, tenantID, s.now()}) })
}

// edit is a transaction that has the catalog to itself, so what it reads stays true until it commits.
type edit struct {
	tenantRows
	// revision is the one that the edit will commit.
	revision *int64
}

var errDryRun = errors.New("a dry run is rolled back")

// editOrTry is edit for a call that may be a dry run.
func (s *Store) editOrTry(ctx context.Context, asked wire.Edit, work func(edit) error) error {
	err := s.edit(ctx, asked.TenantID, func(e edit) error {
		if err := work(e); err != nil || !asked.DryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

func (s *Store) edit(ctx context.Context, tenantID string, work func(edit) error) error {
	return s.editInTurnOf(ctx, tenantID, tenantID, unlessDeleting(work))
}

// editInTurnOf waits behind the other edits of whoever is named first.
func (s *Store) editInTurnOf(ctx context.Context, editor, tenantID string, work func(edit) error) error {
	var revision int64
	err := s.db.WriteInTurn(ctx, editor, func(tx *gorm.DB) error {
		e := edit{tenantRows{tx, tenantID, s.now()}, &revision}
		if err := e.raiseRevision(1); err != nil {
			return err
		}
		return work(e)
	})
	if err != nil {
		return err
	}
	s.cache.reach(ctx, revision)
	if revision%pruneEvery == 0 {
		_ = s.pruneChanges(ctx, revision) // the edit stands, and a later one prunes what is left
	}
	return nil
}
