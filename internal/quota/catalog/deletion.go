package catalog

import "context"

// Forget removes all of a tenant's keys and plans, on every node. Deleting the tenant's row would
// remove them too, but no cache would hear of it.
func (s *Store) Forget(ctx context.Context, tenantID string) error {
	return s.edit(ctx, tenantID, func(e edit) error {
		for _, part := range []struct{ kind, table, name string }{{kindKey, "api_keys", "id"}, {kindPlan, "plans", "name"}} {
			if err := e.changedAll(part.kind, e.in(part.table), part.name); err != nil {
				return err
			}
			if err := e.in(part.table).Delete(nil).Error; err != nil {
				return err
			}
		}
		return nil
	})
}
