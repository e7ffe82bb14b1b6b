package alerting

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

var watchedRules = map[Type]string{RejectRate: "rule", Quota: "calendar rule", Breaker: "breaker"}

// validateScope refuses a key, plan or rule that would leave an alert silent for ever.
func (s *Service) validateScope(ctx context.Context, tenantID string, c *Condition) error {
	planName, err := s.planInScope(ctx, tenantID, c)
	if err != nil {
		return err
	}
	var found bool
	switch {
	case planName != "":
		found, err = s.planHasRule(ctx, tenantID, planName, c)
	case c.Rule != "":
		found, err = s.anyPlanHasRule(ctx, tenantID, c)
	}
	if err != nil || found || c.Rule == "" {
		return blameField(err, "/plan")
	}
	kind, place := watchedRules[c.Type], "any plan"
	if planName != "" {
		place = "plan " + planName
	}
	return fault.At("/rule", "there is no %s %q in %s", kind, wire.Excerpt(c.Rule), place)
}

// planInScope is empty if the condition names neither a plan nor a key.
func (s *Service) planInScope(ctx context.Context, tenantID string, c *Condition) (string, error) {
	switch {
	case c.Plan != "" && !plan.ValidName(c.Plan):
		return "", fault.At("/plan", "there is no plan %q", wire.Excerpt(c.Plan))
	case !database.Storable(c.Key):
		return "", fault.At("/key", "there is no key %q", wire.Excerpt(c.Key))
	case c.Key == "":
		return c.Plan, nil
	}
	key, err := s.config.Catalog.Key(ctx, tenantID, c.Key)
	switch {
	case err != nil:
		return "", blameField(err, "/key")
	case key.RevokedAt != nil:
		return "", fault.At("/key", "key %q was revoked", key.ID)
	case c.Plan != "" && c.Plan != key.Plan:
		return "", fault.At("/plan", "plan is %q, but the key is on plan %q", c.Plan, key.Plan)
	}
	return key.Plan, nil
}

// CanWatch reports whether any check on a plan could set the alert off.
func (c *Condition) CanWatch(name string, compiled *plan.Plan) bool {
	return admits(c.Plan, name) && (c.Rule == "" && c.Type == RejectRate || slices.ContainsFunc(compiled.Rules(), func(rule plan.Outline) bool {
		return admits(c.Rule, rule.Name()) && c.fits(rule.Limits().Traits())
	}))
}

func (c *Condition) fits(traits *algorithm.Algorithm) bool {
	return c.Type == RejectRate || c.Type == Quota && traits.Durable || c.Type == Breaker && traits.Kind == algorithm.Breaker
}

func (s *Service) planHasRule(ctx context.Context, tenantID, name string, c *Condition) (bool, error) {
	compiled, err := s.config.Catalog.InForce(ctx, tenantID, name)
	if err == nil && compiled == nil {
		return false, fault.At("/plan", "there is no plan %q", name)
	}
	return c.CanWatch(name, compiled), err
}

func (s *Service) anyPlanHasRule(ctx context.Context, tenantID string, c *Condition) (bool, error) {
	for page := (wire.Page{Limit: 100}); ; {
		plans, err := s.config.Catalog.Plans(ctx, tenantID, page)
		for _, summary := range plans.Items {
			if found, err := s.planHasRule(ctx, tenantID, summary.Name, c); found || err != nil {
				return found, err
			}
		}
		if err != nil || plans.NextCursor == nil {
			return false, err
		}
		page.Cursor = *plans.NextCursor
	}
}

// blameField turns a missing key or plan into a 400 at the field that named it. A 404 would say that the alert is missing.
func blameField(err error, pointer string) error {
	if fault.KindOf(err) == fault.NotFound {
		return fault.At(pointer, "%v", err)
	}
	return err
}
