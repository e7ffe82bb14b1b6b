package catalog

import (
	"context"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
)

// A tenant must always be able to save a plan and to replace a key. So what those leave behind is not refused at
// a ceiling: the oldest of it is deleted.

// versionBytes is what a version counts as. A small one counts as 4 KiB, which bounds the number of rows too.
const versionBytes = "CASE WHEN OCTET_LENGTH(spec) < 4096 THEN 4096 ELSE OCTET_LENGTH(spec) END"

func (r tenantRows) earlierVersions() *gorm.DB {
	return r.in("plan_versions").Where("spec <> '' AND (name, version) NOT IN (?)", r.in("plans").Select("name, version"))
}

// trimHistory keeps the last version of each name, so that no number is used twice. If its plan was deleted, it
// keeps only the number.
func (s *Store) trimHistory(ctx context.Context, tenantID string) error {
	var excess []versionName
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		earlier := r.earlierVersions().Select("name, version, SUM(" + versionBytes + ") OVER (ORDER BY created_at DESC, version DESC, name) AS with_newer")
		kept := s.ceilingsOf(tenantID).Most(ceiling.HistoryBytes)
		return r.tx.Table("(?) AS earlier", earlier).Where("with_newer > ?", kept).Order("with_newer DESC").Limit(keysPerEdit).Find(&excess).Error
	})
	if err != nil || len(excess) == 0 {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error { return tenantRows{tx: tx, tenantID: tenantID}.dropVersions(excess) })
}

type versionName struct {
	Name    string
	Version int64
}

func (r tenantRows) dropVersions(versions []versionName) error {
	pairs := make([][]any, len(versions))
	for i, v := range versions {
		pairs[i] = []any{v.Name, v.Version}
	}
	const hasLater = `EXISTS (SELECT 1 FROM plan_versions later
		WHERE later.tenant_id = plan_versions.tenant_id AND later.name = plan_versions.name AND later.version > plan_versions.version)`
	rows := func() *gorm.DB { return r.in("plan_versions").Where("(name, version) IN ?", pairs) }
	deleted := rows().Where(hasLater).Delete(nil)
	if deleted.Error != nil || int(deleted.RowsAffected) == len(versions) {
		return deleted.Error
	}
	return rows().Update("spec", "").Error
}

// trimRevokedKeys deletes a few more than it must, so that it has work only now and then.
func (s *Store) trimRevokedKeys(ctx context.Context, tenantID string) error {
	kept := s.ceilingsOf(tenantID).Most(ceiling.Keys)
	if s.cache.tenant(tenantID).revokedKeys.Load() <= int64(kept) {
		return nil
	}
	var ids []string
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		return r.in("api_keys").Where("revoked_at IS NOT NULL").Order("id").Limit(min(1+kept/100, keysPerEdit)).Pluck("id", &ids).Error
	})
	if err != nil {
		return err
	}
	return s.edit(ctx, tenantID, func(e edit) error { return e.deleteKeys(ids) })
}
