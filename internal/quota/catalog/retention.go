package catalog

import (
	"context"

	"gorm.io/gorm"
)

// A tenant must always be able to save a plan and to replace a key. So what those leave behind is not refused at
// a ceiling: the oldest of it is deleted.

// leastVersionBytes is what a small version counts as, which bounds the number of rows too.
const leastVersionBytes = 4 << 10

// trimHistory keeps the last version of each name, so that no number is used twice. If its plan was deleted, it
// keeps only the number.
func (s *Store) trimHistory(ctx context.Context, tenantID string) error {
	var excess []versionName
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		earlier := r.in("plan_versions").Where("spec <> '' AND (name, version) NOT IN (?)", r.in("plans").Select("name, version")).Select(
			`name, version, SUM(CASE WHEN OCTET_LENGTH(spec) < ? THEN ? ELSE OCTET_LENGTH(spec) END)
			OVER (ORDER BY created_at DESC, version DESC, name) AS with_newer`, leastVersionBytes, leastVersionBytes)
		return r.tx.Table("(?) AS earlier", earlier).Where("with_newer > ?", s.ceilings.HistoryBytes).Order("with_newer DESC").Limit(keysPerEdit).Find(&excess).Error
	})
	if err != nil || len(excess) == 0 {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) (err error) {
		for i := 0; i < len(excess) && err == nil; i++ {
			err = tenantRows{tx: tx, tenantID: tenantID}.dropVersion(excess[i])
		}
		return err
	})
}

type versionName struct {
	Name    string
	Version int64
}

func (r tenantRows) dropVersion(v versionName) error {
	row := func() *gorm.DB { return r.in("plan_versions").Where("name = ? AND version = ?", v.Name, v.Version) }
	deleted := row().Where("EXISTS (?)", r.in("plan_versions").Where("name = ? AND version > ?", v.Name, v.Version).Select("1")).Delete(nil)
	if deleted.Error != nil || deleted.RowsAffected > 0 {
		return deleted.Error
	}
	return row().Update("spec", "").Error
}

// trimRevokedKeys deletes a few more than it must, so that it has work only now and then.
func (s *Store) trimRevokedKeys(ctx context.Context, tenantID string) error {
	if s.cache.totalsOf(tenantID).revokedKeys.Load() <= int64(s.ceilings.Keys) {
		return nil
	}
	var ids []string
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		return r.in("api_keys").Where("revoked_at IS NOT NULL").Order("id").Limit(min(1+s.ceilings.Keys/100, keysPerEdit)).Pluck("id", &ids).Error
	})
	if err != nil {
		return err
	}
	return s.edit(ctx, tenantID, func(e edit) error { return e.deleteKeys(ids) })
}
