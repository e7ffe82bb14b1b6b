package plansync

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// covers reports whether the files speak for a whole kind. A folder of plans says nothing about owners.
func (r *run) covers(kind planfile.Kind) bool {
	return r.AllKinds || r.files.Count(kind) > 0 || slices.Contains(r.files.Export.Kinds, kind)
}

func (r *run) prunes(kind planfile.Kind) bool { return r.Prune && r.covers(kind) }

// refuseIfPruned is for a reference to something that only the server has.
func (r *run) refuseIfPruned(kind planfile.Kind, name, pointer string) error {
	if r.prunes(kind) {
		return fault.At(pointer, "%s %q is not in the files, so --prune would delete it", kind, name)
	}
	return nil
}

// findExtras deals with what only the server has. Deletions come last, and nothing goes before what refers to it.
func (r *run) findExtras(ctx context.Context) error {
	for _, kind := range slices.Backward(planfile.Kinds) {
		var left []string
		for i, name := range r.server.names(kind) {
			switch {
			case r.files.Has(kind, name):
			case !r.prunes(kind):
				left = append(left, name)
			default:
				if err := r.addDeletion(ctx, &change{kind: kind, name: name, action: deleted}, i); err != nil {
					return err
				}
			}
		}
		r.remarkOnExtras(kind, left)
	}
	return nil
}

func (r *run) remarkOnExtras(kind planfile.Kind, names []string) {
	switch {
	case len(names) == 0:
	case r.Prune:
		r.remarks = append(r.remarks, fmt.Sprintf("the files have no %s at all, so these stay unless you add --all-kinds: %s", kind, some(names)))
	case r.Check:
		r.remarks = append(r.remarks, fmt.Sprintf("%ss that only the server has, which are no drift without --prune: %s", kind, some(names)))
	}
}

// addDeletion takes the object's index in the inventory, since alerts and channels may share a name.
func (r *run) addDeletion(ctx context.Context, c *change, index int) (err error) {
	id, tag := c.name, ""
	switch c.kind {
	case planfile.KindPlan:
		tag, err = r.describePlanDeletion(ctx, c, &r.server.plans[index])
	case planfile.KindOwner:
		stored := &r.server.owners[index]
		r.guard(c, stored.UpdatedAt, marksOfOwner(&stored.Terms), nil)
		tag = stored.ETag()
		c.before, err = planfile.OwnerOf(stored)
	case planfile.KindChannel:
		stored := &r.server.channels[index]
		id, tag, c.before = stored.ID, stored.Tag, masked(planfile.ChannelOf(stored), nil)
		r.refuseChannelInUse(c, id)
	case planfile.KindAlert:
		var stored *storedAlert
		if stored, err = r.readAlert(ctx, r.server.alerts[index].ID, r.server.channels); err == nil {
			id, tag, c.before = stored.id, stored.tag, stored.form
		}
	}
	c.make = func(ctx context.Context) ([]wire.Warning, error) {
		_, err := r.call(ctx, request{method: http.MethodDelete, collection: string(c.kind) + "s", name: id, header: ifTagged(tag)}, nil)
		return nil, err
	}
	r.add(c)
	return err
}

func (r *run) describePlanDeletion(ctx context.Context, c *change, listed *catalog.PlanSummary) (tag string, err error) {
	stored, err := r.readPlan(ctx, c.name)
	if err != nil {
		return "", err
	}
	c.before, c.version = fileFormOf(&stored), stored.Version
	r.guard(c, stored.UpdatedAt, marksOfPlan(&stored.Spec), nil)
	if listed.KeyCount == 0 {
		return stored.ETag(), nil
	}
	keys, err := list[catalog.Key](ctx, r.Client, "keys", url.Values{"plan": {c.name}}, part)
	var staying []string
	for _, key := range keys {
		if live := key.ExpiresAt == nil || key.ExpiresAt.After(r.Now); live && cmp.Or(r.movedTo[key.Owner], key.Plan) == c.name {
			staying = append(staying, key.Name)
		}
	}
	if len(staying) > 0 {
		r.refuseDeletion(fmt.Errorf("--prune cannot delete %v, which has live keys; move or revoke them first: %s", c, some(staying)))
	}
	return stored.ETag(), err
}

// refuseChannelInUse keeps an alert that the run leaves alone from losing a channel.
func (r *run) refuseChannelInUse(c *change, id string) {
	for _, alert := range r.server.alerts {
		if alert.Channels != nil && slices.Contains(*alert.Channels, id) && !r.prunes(planfile.KindAlert) {
			r.refuseDeletion(fmt.Errorf("--prune cannot delete %v, which the alert %q uses", c, alert.Name))
		}
	}
}

// refuseDeletion lets a check go on, because the object is drift whether or not it can be deleted.
func (r *run) refuseDeletion(err error) {
	if r.Check {
		r.remarks = append(r.remarks, err.Error())
	} else {
		r.problems = append(r.problems, err)
	}
}
