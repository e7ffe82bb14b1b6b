// Package applynote stores what `headgate apply` remembers of each plan and owner: which of its blocks and overrides
// the files had. The server keeps that because a pipeline starts from a fresh checkout each time, and can write
// nothing back to it. Nothing else reads the notes.
package applynote

import (
	"cmp"
	"context"
	"maps"
	"slices"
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
	// sizesOf selects the names of a tenant's objects, and the length of each one's stored JSON.
	sizesOf func(tx *gorm.DB, tenantID string) *gorm.DB
}

// Plans and Owners are the two tables.
var (
	Plans = Table{"plan_apply_notes", func(tx *gorm.DB, tenantID string) *gorm.DB {
		return tx.Table("plans").Joins("JOIN plan_versions USING (tenant_id, name, version)").
			Where("plans.tenant_id = ?", tenantID).Select("name, LENGTH(spec)")
	}}
	Owners = Table{"owner_apply_notes", func(tx *gorm.DB, tenantID string) *gorm.DB {
		return database.OfTenant(tx, "owners", tenantID).Select("name, LENGTH(terms)")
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
	return db.WriteInTurn(ctx, tenantID, func(tx *gorm.DB) error { return t.save(tx, tenantID, notes) })
}

func (t Table) save(tx *gorm.DB, tenantID string, notes []Note) error {
	sizes, err := t.lockObjects(tx, tenantID, notes)
	// Of two notes on one object the later counts, since one statement may not change a row twice.
	rows := map[string]row{}
	for _, note := range notes {
		if size := sizes[note.Name]; size > 0 && len(note.Added)+len(note.Kept) <= maxGrowth*size {
			rows[note.Name] = row{TenantID: tenantID, Name: note.Name, Note: note}
		}
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	// Two nodes that write in one order cannot deadlock.
	sorted := slices.SortedFunc(maps.Values(rows), func(a, b row) int { return cmp.Compare(a.Name, b.Name) })
	return tx.Table(t.name).Clauses(database.Upsert("tenant_id, name", "", "note")).Create(sorted).Error
}

// lockObjects keeps the notes' objects from being deleted before the notes are in, and returns their sizes by name.
func (t Table) lockObjects(tx *gorm.DB, tenantID string, notes []Note) (map[string]int, error) {
	names := make([]string, len(notes))
	for i, note := range notes {
		names[i] = note.Name
	}
	return database.MapOf[int](t.sizesOf(tx, tenantID).Where(database.AnyOf(tx, "name", names)).Clauses(clause.Locking{Strength: "KEY SHARE"}))
}
