package plansync

import (
	"context"
	"net/http"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (r *run) compareOwners(context.Context) error {
	r.movedTo = map[string]string{}
	byName := make(map[string]*catalog.Owner, len(r.server.owners))
	for i := range r.server.owners {
		byName[string(r.server.owners[i].Owner)] = &r.server.owners[i]
	}
	for i := range r.files.Owners {
		file := &r.files.Owners[i]
		if err := r.requirePlan(file.Value.Plan); err != nil {
			r.refuse(file.Source, err)
		}
		if err := r.compareOwner(file, byName[file.Value.Name]); err != nil {
			return err
		}
	}
	return nil
}

// compareOwner takes nil for an owner that has no terms on the server.
func (r *run) compareOwner(file *planfile.Sourced[planfile.Owner], stored *catalog.Owner) (err error) {
	wanted := &file.Value
	c, tag := &change{kind: planfile.KindOwner, name: wanted.Name, source: &file.Source, after: wanted}, ""
	if stored == nil {
		stored = &catalog.Owner{}
	} else {
		tag = stored.ETag()
		if c.before, err = planfile.OwnerOf(stored); err != nil {
			return err
		}
	}
	c.make = func(ctx context.Context) ([]wire.Warning, error) {
		return r.save(ctx, request{method: http.MethodPut, collection: "owners", name: c.name, header: ifTagged(tag), body: wanted.Body()})
	}
	r.guard(c, stored.UpdatedAt, marksOfOwner(&stored.Terms), marksOfOwner(&wanted.Terms))
	if r.add(c); c.action != unchanged && wanted.Plan != "" {
		r.movedTo[c.name] = wanted.Plan
	}
	return nil
}
