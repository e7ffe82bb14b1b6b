package catalog

import "context"

// Forget removes all of a tenant's keys and plans, on every node. Deleting the tenant's row would
// remove them too, but no cache would hear of it. It takes many short edits, so that other tenants'
// can come between, and it does not stop halfway because its caller has left.
func (s *Store) Forget(ctx context.Context, tenantID string) (err error) {
	for more := true; more && err == nil; {
		err = s.edit(context.WithoutCancel(ctx), tenantID, func(e edit) (err error) {
			if more, err = e.forgetSomeKeys(); more || err != nil {
				return err
			}
			return e.forgetPlans()
		})
	}
	return err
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
