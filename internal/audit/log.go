// Package audit keeps each tenant's log of who changed what. An entry is written in the transaction of its change,
// so neither exists without the other.
package audit

import (
	"context"
	"math/rand/v2"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const retention = 400 * 24 * time.Hour

// Entry says who changed what.
type Entry struct {
	ID       string    `json:"id" validate:"required"`
	TenantID string    `json:"-"`
	At       time.Time `json:"at" validate:"required" format:"date-time"`
	// A member's e-mail address, "token:" and a management token's name, or "operator".
	Actor  string `json:"actor" validate:"required"`
	Action string `json:"action" validate:"required" example:"key.rotated"`
	// The id or name of what was changed.
	Target string `json:"target" validate:"required"`
	// Its name, and its main fields after the change. Never a secret.
	Details map[string]string `json:"details" validate:"required" gorm:"serializer:json"`
} // @name AuditEntry

// TableName implements GORM's Tabler.
func (Entry) TableName() string { return "audit_entries" }

// Log writes and lists the entries of all tenants.
type Log struct {
	DB       *database.DB
	Now      func() time.Time
	Ceilings *ceiling.Guard
}

// Write adds an entry in the caller's transaction.
func (l *Log) Write(tx *gorm.DB, entry Entry) error {
	entry.ID, entry.At = secret.NewID("aud"), database.Time(l.Now())
	if entry.Details == nil {
		entry.Details = map[string]string{}
	}
	if err := addNames(tx, entry.TenantID, &entry); err != nil {
		return err
	}
	return tx.Create(&entry).Error
}

// Trim deletes a tenant's entries that are too old or too many. It is no part of a change's transaction, which may
// hold a lock that all tenants share.
func (l *Log) Trim(ctx context.Context, tenantID string) error {
	return l.DB.Write(ctx, func(tx *gorm.DB) error {
		entries, kept := func() *gorm.DB { return database.OfTenant(tx, "audit_entries", tenantID) }, l.Ceilings.Tenant(tenantID).Most(ceiling.AuditEntries)
		err := entries().Where("at < ?", database.Time(l.Now().Add(-retention))).Delete(nil).Error
		// Finding where the log ends takes a walk of all of it, so that is done for about every thousandth of its length.
		if err != nil || rand.IntN(1+kept/1000) > 0 {
			return err
		}
		return entries().Where("id <= (?)", entries().Select("id").Order("id DESC").Offset(kept).Limit(1)).Delete(nil).Error
	})
}

// List has the entries whose actor, action, target or details have some text, the newest first.
func (l *Log) List(ctx context.Context, tenantID, search string, page wire.Page) (wire.List[Entry], error) {
	list, err := database.List(ctx, l.DB, tenantID, page, database.NewestFirst(func(e *Entry) string { return e.ID }), func(db *gorm.DB) *gorm.DB {
		return database.Containing(database.OfTenant(db, "audit_entries", tenantID), "actor || ' ' || action || ' ' || target || ' ' || details", search)
	})
	entries := make([]*Entry, len(list.Items))
	for i := range entries {
		entries[i] = &list.Items[i]
	}
	// The first release wrote no names. If they cannot be read, the ids are true as they stand.
	_ = l.DB.Read(ctx, func(db *gorm.DB) error { return addNames(db, tenantID, entries...) })
	return list, err
}

// addNames gives entries the names behind their ids.
func addNames(tx *gorm.DB, tenantID string, entries ...*Entry) error {
	var texts []string
	for _, e := range entries {
		texts = append(texts, e.Target, e.Details["owner"], e.Details["channels"])
	}
	names, err := database.NamesIn(tx, tenantID, texts...)
	for _, e := range entries {
		if name := names[e.Target]; name != "" && e.Details["name"] == "" && e.Details["email"] == "" {
			e.Details["name"] = name
		}
		for field, value := range e.Details {
			e.Details[field] = wire.Excerpt(names.Replace(value))
		}
	}
	return err
}
