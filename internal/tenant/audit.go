package tenant

import (
	"context"
	"math/rand/v2"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const auditRetention = 400 * 24 * time.Hour

// AuditEntry says who changed what.
type AuditEntry struct {
	ID       string    `json:"id" validate:"required"`
	TenantID string    `json:"-"`
	At       time.Time `json:"at" validate:"required" format:"date-time"`
	// A member's e-mail address, or "token:" and a management token's name.
	Actor  string `json:"actor" validate:"required"`
	Action string `json:"action" validate:"required" example:"key.rotated"`
	// The id or name of what was changed.
	Target string `json:"target" validate:"required"`
	// Its name, and its main fields after the change. Never a secret.
	Details map[string]string `json:"details" validate:"required" gorm:"serializer:json"`
} // @name AuditEntry

// Set adds a detail.
func (e *AuditEntry) Set(field, value string) {
	if e.Details == nil {
		e.Details = map[string]string{}
	}
	e.Details[field] = value
}

// AddNames gives entries the names behind their ids, as far as it can read them. Ids are true as they stand.
func (s *Service) AddNames(ctx context.Context, tenantID string, entries ...*AuditEntry) {
	_ = s.DB.Read(ctx, func(db *gorm.DB) error { return addNames(db, tenantID, entries...) })
}

func addNames(tx *gorm.DB, tenantID string, entries ...*AuditEntry) error {
	var texts []string
	for _, e := range entries {
		texts = append(texts, e.Target, e.Details["owner"], e.Details["channels"])
	}
	names, err := database.NamesIn(tx, tenantID, texts...)
	for _, e := range entries {
		if name := names[e.Target]; name != "" && e.Details["name"] == "" && e.Details["email"] == "" {
			e.Set("name", name)
		}
		for field, value := range e.Details {
			e.Details[field] = wire.Excerpt(names.Replace(value))
		}
	}
	return err
}

// Record adds to a tenant's audit log.
func (s *Service) Record(ctx context.Context, tenantID string, entry AuditEntry) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return s.record(tx, tenantID, entry) })
}

func (s *Service) record(tx *gorm.DB, tenantID string, entry AuditEntry) error {
	entry.ID, entry.TenantID, entry.At = secret.NewID("aud"), tenantID, s.now()
	if entry.Details == nil {
		entry.Details = map[string]string{}
	}
	if err := addNames(tx, tenantID, &entry); err != nil {
		return err
	}
	if err := tx.Create(&entry).Error; err != nil {
		return err
	}
	return s.trimAudit(tx, tenantID)
}

// trimAudit has to walk the whole log to find where it ends, so it does that only for about every thousandth of its length.
func (s *Service) trimAudit(tx *gorm.DB, tenantID string) error {
	entries := func() *gorm.DB { return database.OfTenant(tx, "audit_entries", tenantID) }
	if err := entries().Where("at < ?", s.now().Add(-auditRetention)).Delete(nil).Error; err != nil || rand.IntN(1+s.AuditEntries/1000) > 0 {
		return err
	}
	return entries().Where("id <= (?)", entries().Select("id").Order("id DESC").Offset(s.AuditEntries).Limit(1)).Delete(nil).Error
}

// Audit lists the entries whose actor, action, target or details have some text, the newest first.
func (s *Service) Audit(ctx context.Context, tenantID, search string, page wire.Page) (wire.List[AuditEntry], error) {
	list, err := database.List(ctx, s.DB, tenantID, page, database.NewestFirst(func(e *AuditEntry) string { return e.ID }), func(db *gorm.DB) *gorm.DB {
		return database.Containing(database.OfTenant(db, "audit_entries", tenantID), "actor || ' ' || action || ' ' || target || ' ' || details", search)
	})
	// The first release wrote no names.
	entries := make([]*AuditEntry, len(list.Items))
	for i := range entries {
		entries[i] = &list.Items[i]
	}
	s.AddNames(ctx, tenantID, entries...)
	return list, err
}
