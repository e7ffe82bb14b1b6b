package catalog

import (
	"context"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Observe applies a load report to the adaptive rules of a caller's plan, and returns how they stand. A limit is
// lowered at most once a second, so the plan is written about that often, however many callers report.
func (s *Store) Observe(ctx context.Context, caller *Caller, report plan.Report) (load plan.Load, err error) {
	if _, changed := caller.Plan.Observe(caller.Load, report, s.now()); !changed {
		return caller.Load, nil
	}
	err = s.edit(ctx, caller.TenantID, func(e edit) error {
		var row planRow
		if err := database.Found(e.in("plans").Where("name = ?", caller.PlanName).Take(&row), "plan", caller.PlanName); err != nil {
			return err
		}
		if err := decodeStored(row.Falls, &load); err != nil {
			return err
		}
		load, _ = caller.Plan.Observe(load, report, e.now)
		falls, err := wire.Encode(load)
		if err != nil {
			return err
		}
		if err := e.in("plans").Where("name = ?", caller.PlanName).Update("falls", string(falls)).Error; err != nil {
			return err
		}
		return e.changed(kindPlan, caller.PlanName)
	})
	return load, err
}
