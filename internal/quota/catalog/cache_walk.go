package catalog

import (
	"context"
	"maps"
	"slices"
)

// EachAccount visits each owner once for every plan that it has keys on, be they live or not.
func (c *Cache) EachAccount(ctx context.Context, visit func(*Caller)) error {
	var keys []*cachedKey
	err := c.inTurn(ctx, func() error {
		err := c.catchUp(ctx)
		keys = slices.Collect(maps.Values(c.keys))
		return err
	})
	seen := map[Holder]bool{}
	for _, revoked := range []bool{false, true} { // only live keys know their owner's terms
		for _, key := range keys {
			account := Holder{TenantID: key.TenantID, Owner: key.Owner, PlanName: key.PlanName}
			if key.revoked() != revoked || key.plan == nil || seen[account] {
				continue
			}
			if state := key.plan.Load(); state.plan != nil {
				visit(&Caller{Account: &key.Account, Plan: state.plan, Terms: key.owner.currentTerms()})
			}
			seen[account] = true
		}
	}
	return err
}

// PlansWithCredits names a tenant's plans in which the rule of that name has credits.
func (c *Cache) PlansWithCredits(ctx context.Context, tenantID, rule string) (names []string, err error) {
	err = c.inTurn(ctx, func() error {
		err := c.catchUp(ctx)
		for name, state := range c.plans {
			if compiled := state.Load().plan; name.TenantID == tenantID && compiled != nil {
				if found, ok := compiled.Rule(rule); ok && found.Limits().Credits {
					names = append(names, name.Name)
				}
			}
		}
		return err
	})
	return names, err
}
