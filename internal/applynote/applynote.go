// Package applynote stores what `headgate apply` remembers of each plan and owner: which of its blocks and overrides
// the files had. The server keeps that because a pipeline starts from a fresh checkout each time, and can write
// nothing back to it. Nothing else reads the notes.
package applynote

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// MaxBatch is how many notes one call may save.
const MaxBatch = 100

// maxGrowth bounds a note by the size of its object, and so by the tenant's ceilings. A digest and its space take
// 17 bytes, and the shortest entry that needs one has more than half of that.
const maxGrowth = 2

// Note is about the last apply of one plan or owner.
type Note struct {
	Name string `json:"name" validate:"required"`
	// The object's updated_at in the newest export that has been applied.
	Exported time.Time `json:"exported,omitzero" format:"date-time"`
	// Digests, with spaces between them, of the blocks and overrides that an apply put there.
	Added string `json:"added,omitzero"`
	// The same for those that someone else put there, and that the files had too.
	Kept string `json:"kept,omitzero"`
} // @name ApplyNote

// Batch is some notes to save.
type Batch struct {
	// At most 100.
	Notes []Note `json:"notes" validate:"required"`
} // @name ApplyNotes

var batchBounds = &wire.Bounds{Fields: map[string]*wire.Bounds{
	"notes": {Limit: &wire.Limit{Most: MaxBatch, Text: "a call may save at most 100 notes"}},
}}

// Decode is wire.Decode for a Batch.
func Decode(data []byte, into any) error {
	if err := batchBounds.Check(data); err != nil {
		return err
	}
	return wire.Decode(data, into)
}

// Table holds the notes on one kind of object.
type Table struct {
	name string
	// sizeOf selects the length of the object's stored JSON.
	sizeOf func(tx *gorm.DB, tenantID, name string) *gorm.DB
}

// Plans and Owners are the two tables.
var (
	Plans = Table{"plan_apply_notes", func(tx *gorm.DB, tenantID, name string) *gorm.DB {
		return tx.Table("plans").Joins("JOIN plan_versions USING (tenant_id, name, version)").
			Where("plans.tenant_id = ? AND plans.name = ?", tenantID, name).Select("LENGTH(spec)")
	}}
	Owners = Table{"owner_apply_notes", func(tx *gorm.DB, tenantID, name string) *gorm.DB {
		return database.OfTenant(tx, "owners", tenantID).Where("name = ?", name).Select("LENGTH(terms)")
	}}
)

type row struct {
	TenantID, Name string
	Note           Note `gorm:"serializer:json"`
}

// List gives a tenant's notes by name.
func (t Table) List(ctx context.Context, db *database.DB, tenantID string, page wire.Page) (wire.List[Note], error) {
	byName := database.Order[row]{Column: "name", Of: func(r *row) string { return r.Name }}
	rows, err := database.List(ctx, db, tenantID, page, byName, func(tx *gorm.DB) *gorm.DB { return database.OfTenant(tx, t.name, tenantID) })
	return wire.MapList(rows, func(r *row) Note { return r.Note }), err
}

// Save replaces notes. It passes over one whose object has gone, or is too small to be the one described.
func (t Table) Save(ctx context.Context, db *database.DB, tenantID string, notes []Note) error {
	for _, note := range notes {
		if _, err := wire.Label("name", note.Name); err != nil {
			return fault.At("/notes", "notes: %v", err)
		}
	}
	return db.WriteInTurn(ctx, tenantID, func(tx *gorm.DB) error {
		for _, note := range notes {
			if err := t.save(tx, &row{TenantID: tenantID, Name: note.Name, Note: note}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t Table) save(tx *gorm.DB, r *row) error {
	var size int
	// The lock keeps the object from being deleted before its note is in.
	err := t.sizeOf(tx, r.TenantID, r.Name).Clauses(clause.Locking{Strength: "KEY SHARE"}).Scan(&size).Error
	if err != nil || size == 0 || len(r.Note.Added)+len(r.Note.Kept) > maxGrowth*size {
		return err
	}
	return tx.Table(t.name).Clauses(database.Upsert("tenant_id, name", "", "note")).Create(r).Error
}
