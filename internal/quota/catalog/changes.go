package catalog

import (
	"context"

	"gorm.io/gorm"
)

// The table catalog_changes tells the nodes what each revision has changed.

const (
	// keptRevisions is how far behind a node may be and still catch up change by change. Nodes of the first release
	// have the same number, and changedLargeOwner depends on that.
	keptRevisions = 10_000
	pruneEvery    = 100
	pruneRows     = 2000
	// keysPerEdit is the most keys that one edit changes. All tenants' edits wait for it, and then for each node to load it.
	keysPerEdit = 500

	kindPlan = "plan"
	// A key is loaded with its owner's terms.
	kindKey        = "key"
	kindLargeOwner = "owner"
	// Nodes of the first release pass over this kind.
	kindTenant = "tenant"
)

// changed tells every node to load a plan or a key again.
func (e edit) changed(kind, name string) error {
	return e.tx.Exec("INSERT INTO catalog_changes (revision, tenant_id, kind, name) VALUES (?, ?, ?, ?)",
		*e.revision, e.tenantID, kind, name).Error
}

// changedAll is changed for each of the names that a query selects.
func (e edit) changedAll(kind string, rows *gorm.DB, nameColumn string) error {
	return e.tx.Exec("INSERT INTO catalog_changes (revision, tenant_id, kind, name) ?",
		rows.Select("CAST(? AS BIGINT), tenant_id, CAST(? AS TEXT), "+nameColumn, *e.revision, kind)).Error
}

// changedLargeOwner tells every node to load an owner's terms, without naming each of its keys. Nodes of the first
// release know no such change, and share the database during an upgrade. So the revision leaps by keptRevisions:
// they take themselves to be too far behind, and load everything.
func (e edit) changedLargeOwner(name string) error {
	if err := e.raiseRevision(keptRevisions); err != nil {
		return err
	}
	return e.changed(kindLargeOwner, name)
}

func (e edit) raiseRevision(by int64) error {
	return e.tx.Raw("UPDATE catalog_revision SET revision = revision + ? RETURNING revision", by).Scan(e.revision).Error
}

// changesAreAllThere reports whether a node can get from one revision to another change by change. It cannot if it is
// far behind, or if the revision has fallen, as it has after a restore from a backup.
func changesAreAllThere(tx *gorm.DB, from, to int64) (bool, error) {
	if to-from <= keptRevisions {
		return to >= from, nil
	}
	var log struct{ Leaps, Oldest int64 }
	err := tx.Raw(`SELECT COUNT(*) AS leaps, (SELECT COALESCE(MIN(revision), 0) FROM catalog_changes) AS oldest
		FROM catalog_changes WHERE kind = ? AND revision > ?`, kindLargeOwner, from).Scan(&log).Error
	// Pruning takes the oldest changes first, so if one from before is left, all later ones are.
	return to-from-log.Leaps*keptRevisions <= keptRevisions && log.Oldest <= from, err
}

// pruneChanges deletes, oldest first, the changes of all tenants that no node should need any more. It keeps the newest
// rows whatever their revision, since after a leap even those of a moment ago look old.
func (s *Store) pruneChanges(ctx context.Context, revision int64) error {
	return s.db.WriteWhile(ctx, func(tx *gorm.DB) (bool, error) {
		result := tx.Exec(`DELETE FROM catalog_changes WHERE revision <= (SELECT MAX(revision) FROM (
			SELECT revision FROM catalog_changes
			WHERE revision <= ? AND revision < (SELECT revision FROM catalog_changes ORDER BY revision DESC LIMIT 1 OFFSET ?)
			ORDER BY revision LIMIT ?) AS oldest)`, revision-keptRevisions, keptRevisions, pruneRows)
		return result.RowsAffected >= pruneRows, result.Error
	})
}
