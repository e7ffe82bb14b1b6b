package plansync

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// readKey is nil for an id that is empty or unknown.
func (c *Client) readKey(ctx context.Context, id string) (*catalog.Key, error) {
	if id == "" {
		return nil, nil
	}
	var key catalog.Key
	switch _, err := c.call(ctx, request{collection: "keys", name: id}, part(&key)); {
	case fault.KindOf(err) == fault.NotFound:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading key %s: %w", id, err)
	}
	return &key, nil
}

// keysNamed lists the keys, but for revoked ones, that have a name and, unless it is empty, an owner.
func (c *Client) keysNamed(ctx context.Context, name, owner string) ([]catalog.Key, error) {
	keys, err := list[catalog.Key](ctx, c, "keys", url.Values{"search": {name}, "owner": {owner}}, part)
	return slices.DeleteFunc(keys, func(key catalog.Key) bool { return key.Name != name }), err
}

// resolveScope returns the key that an alert is to watch, if any, and makes sure that its plan and rule will exist.
// As on the server, a scope that stays as it is need not be valid any more.
func (r *run) resolveScope(ctx context.Context, wanted *planfile.Alert, stored *storedAlert) (key *catalog.Key, err error) {
	held := &stored.form
	sameKey := wanted.Key == held.Key && wanted.KeyOwner == held.KeyOwner
	if key = stored.key; !sameKey {
		if key, err = r.findKey(ctx, wanted); err != nil {
			return nil, err
		}
	}
	if key != nil && key.RevokedAt != nil {
		r.remarks = append(r.remarks, fmt.Sprintf("alert %q watches the key %q, which was revoked", wanted.Name, key.Name))
	}
	if sameKey && wanted.Plan == held.Plan && wanted.Rule == held.Rule {
		if r.server.hasPlan(wanted.Plan) {
			err = r.requirePlan(wanted.Plan)
		}
		return key, err
	}
	planName := wanted.Plan
	if key != nil {
		if planName = cmp.Or(r.movedTo[key.Owner], key.Plan); wanted.Plan != "" && wanted.Plan != planName {
			return nil, fault.At("/plan", "plan is %q, but the key is on plan %q", wanted.Plan, planName)
		}
	}
	if err := r.requirePlan(planName); err != nil {
		return nil, err
	}
	return key, r.requireRule(ctx, wanted, planName)
}

func (r *run) findKey(ctx context.Context, wanted *planfile.Alert) (*catalog.Key, error) {
	if wanted.Key == "" {
		return nil, nil
	}
	switch keys, err := r.keysNamed(ctx, wanted.Key, wanted.KeyOwner); {
	case err != nil:
		return nil, err
	case len(keys) == 1:
		return &keys[0], nil
	case len(keys) > 1:
		return nil, fault.At("/key", "the server has %d keys named %q; tell them apart with key_owner, or rename one", len(keys), wanted.Key)
	}
	named := fmt.Sprintf("%q", wire.Excerpt(wanted.Key))
	if wanted.KeyOwner != "" {
		named += fmt.Sprintf(" of the owner %q", wire.Excerpt(wanted.KeyOwner))
	}
	return nil, fault.At("/key", "the server has no key named %s; files hold no keys, so apply the plans alone, make the key, and apply again", named)
}

// requireRule looks in every plan if planName is empty.
func (r *run) requireRule(ctx context.Context, wanted *planfile.Alert, planName string) error {
	if wanted.Rule == "" {
		return nil
	}
	condition := alerting.Condition{Type: wanted.Type, Plan: planName, Rule: wanted.Rule}
	watches := func(name string, spec plan.Spec) bool {
		compiled, err := plan.Compile(spec)
		return err == nil && condition.CanWatch(name, compiled)
	}
	if slices.ContainsFunc(r.files.Plans, func(d *planfile.Document) bool { return cmp.Or(planName, d.Name) == d.Name && watches(d.Name, d.Spec) }) {
		return nil
	}
	for _, listed := range r.server.plans {
		if cmp.Or(planName, listed.Name) != listed.Name || r.files.Has(planfile.KindPlan, listed.Name) || r.prunes(planfile.KindPlan) {
			continue
		}
		if stored, err := r.readPlan(ctx, listed.Name); err != nil || watches(listed.Name, stored.Spec) {
			return err
		}
	}
	place := "any plan"
	if planName != "" {
		place = "plan " + planName
	}
	return fault.At("/rule", "there is no rule %q in %s that a %s alert can watch", wire.Excerpt(wanted.Rule), place, wanted.Type)
}
