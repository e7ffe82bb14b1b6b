package catalog

import (
	"context"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Observe applies a load report to the adaptive rules of a grant's plan, and returns how they stand.
// A rule falls at most once a second, so however many report, a plan is written about that often.
func (s *Store) Observe(ctx context.Context, grant *Grant, report plan.Report) (load plan.Load, err error) {
	if _, changed := grant.Plan.Observe(grant.Load, report, s.now()); !changed {
		return grant.Load, nil
	}
	err = s.edit(ctx, grant.TenantID, func(e edit) error {
		var row planRow
		if err := database.Found(e.in("plans").Where("name = ?", grant.PlanName).Take(&row), "plan", grant.PlanName); err != nil {
			return err
		}
		if err := decodeStored(row.Falls, &load); err != nil {
			return err
		}
		load, _ = grant.Plan.Observe(load, report, e.now)
		falls, err := wire.Encode(load)
		if err != nil {
			return err
		}
		if err := e.in("plans").Where("name = ?", grant.PlanName).Update("falls", string(falls)).Error; err != nil {
			return err
		}
		return e.changed(kindPlan, grant.PlanName)
	})
	return load, err
}
