package catalog

import (
	"context"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// Forget removes all of a tenant's keys and plans, on every node, and lets it make no more. Deleting the tenant's row
// would remove them too, but no cache would hear of it. It takes many short edits, so that other tenants' can come
// between. It waits for none of the tenant's own, and does not stop halfway because its caller has left.
func (s *Store) Forget(ctx context.Context, tenantID string) (err error) {
	for more := true; more && err == nil; {
		err = s.editInTurnOf(context.WithoutCancel(ctx), "deletion of "+tenantID, tenantID, func(e edit) (err error) {
			if err := e.tenant().Where("NOT deleting").Update("deleting", true).Error; err != nil {
				return err
			}
			if more, err = e.forgetSomeKeys(); more || err != nil {
				return err
			}
			return e.forgetPlans()
		})
	}
	return err
}

// unlessDeleting refuses an edit that comes after Forget. A key made then would outlive its tenant in every cache.
func unlessDeleting(work func(edit) error) func(edit) error {
	return func(e edit) error {
		var tenant struct{ Deleting bool }
		if err := database.Found(e.tenant().Select("deleting").Take(&tenant), "tenant", e.tenantID); err != nil {
			return err
		}
		if tenant.Deleting {
			return fault.New(fault.Conflict, "this tenant is being deleted; if its deletion failed, delete it again")
		}
		return work(e)
	}
}

func (e edit) forgetSomeKeys() (found bool, err error) {
	var ids []string
	if err := e.in("api_keys").Order("id").Limit(keysPerEdit).Pluck("id", &ids).Error; err != nil || len(ids) == 0 {
		return false, err
	}
	return true, e.deleteKeys(ids)
}

func (e edit) deleteKeys(ids []string) error {
	if err := e.changedKeys(ids); err != nil {
		return err
	}
	return e.keysAmong(ids).Delete(nil).Error
}

func (e edit) forgetPlans() error {
	if err := e.changedAll(kindPlan, e.in("plans"), "name"); err != nil {
		return err
	}
	return e.in("plans").Delete(nil).Error
}
