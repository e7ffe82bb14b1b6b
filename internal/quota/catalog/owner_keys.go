package catalog

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// An edit of an owner reaches its keys. For a large owner, one with more than keysPerEdit, it must do so without
// touching each of them while other tenants' edits wait.

func (r tenantRows) keysOf(owner string) *gorm.DB {
	return r.in("api_keys").Where("owner = ? AND revoked_at IS NULL", owner)
}

// keysAmong hides the tenant from the query planner, which might otherwise walk all of the tenant's keys to find these.
func (r tenantRows) keysAmong(ids []string) *gorm.DB {
	return r.tx.Table("api_keys").Where("id IN ? AND tenant_id || '' = ?", ids, r.tenantID)
}

func (e edit) changedKeys(ids []string) error { return e.changedAll(kindKey, e.keysAmong(ids), "id") }

// changedOwner tells every node to load an owner's terms, and moves its keys to a plan if one is named.
// It moves none of a large owner's, which are left to moveLargeOwner.
func (e edit) changedOwner(name, planName string) (large bool, err error) {
	var ids []string
	switch err := e.keysOf(name).Limit(keysPerEdit+1).Pluck("id", &ids).Error; {
	case err != nil || len(ids) == 0:
		return false, err
	case len(ids) > keysPerEdit:
		return true, e.changedLargeOwner(name)
	case planName == "":
		return false, e.changedKeys(ids)
	}
	return false, e.moveKeys(ids, name, planName)
}

// moveKeys leaves alone the keys that have been revoked, or given to another owner, since their ids were read.
func (e edit) moveKeys(ids []string, owner, planName string) error {
	err := e.keysAmong(ids).Where("owner = ? AND revoked_at IS NULL AND plan <> ?", owner, planName).Update("plan", planName).Error
	if err != nil {
		return err
	}
	return e.changedKeys(ids)
}

// moveLargeOwner moves an owner's keys to the plan that has just been saved for it, in many short edits.
// It stops if the owner is given another plan meanwhile, since that save moves them all.
func (s *Store) moveLargeOwner(ctx context.Context, saved *ownerRow) error {
	var ids []string
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return tenantRows{tx: db, tenantID: saved.TenantID}.keysOf(saved.Name).Where("plan <> ?", saved.Plan).Pluck("id", &ids).Error
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, keysPerEdit) {
		var superseded int64
		err := s.edit(ctx, saved.TenantID, func(e edit) error {
			if err := e.owner(saved.Name).Where("plan NOT IN ('', ?)", saved.Plan).Count(&superseded).Error; err != nil || superseded > 0 {
				return err
			}
			return e.moveKeys(some, saved.Name, saved.Plan)
		})
		if err != nil || superseded > 0 {
			return err
		}
	}
	return nil
}
