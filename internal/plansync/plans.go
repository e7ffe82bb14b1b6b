package plansync

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (c *Client) readPlan(ctx context.Context, name string) (stored catalog.Plan, err error) {
	if _, err := c.call(ctx, request{collection: "plans", name: name}, whole(&stored)); err != nil {
		return stored, fmt.Errorf("reading plan %q: %w", name, err)
	}
	return stored, nil
}

func fileFormOf(stored *catalog.Plan) planfile.Plan {
	return planfile.Plan{Name: string(stored.Name), Spec: stored.Spec}
}

func (r *run) comparePlans(ctx context.Context) error {
	for _, document := range r.files.Plans {
		stored, err := r.readPlan(ctx, document.Name)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
		c := &change{kind: planfile.KindPlan, name: document.Name, source: &document.Source, after: document.Plan, version: stored.Version}
		if err == nil {
			c.before, c.lossesAllowed = fileFormOf(&stored), r.followsFirstRelease(&stored)
		}
		// Not the ETag as it arrived, which a compressing proxy may have made weak.
		put := request{method: http.MethodPut, collection: "plans", name: c.name, header: ifTagged(stored.ETag()), body: document.Spec}
		c.make = func(ctx context.Context) ([]wire.Warning, error) {
			var saved catalog.Plan
			_, err := r.call(ctx, put, whole(&saved))
			c.version = saved.Version
			return saved.Warnings, err
		}
		r.guard(c, stored.UpdatedAt, marksOfPlan(&stored.Spec), marksOfPlan(&document.Spec))
		r.add(c)
	}
	return nil
}

// followsFirstRelease reports whether `headgate plan apply` has no record to go by. The first release left none, and
// its pipelines must go on removing their own blocks.
func (r *run) followsFirstRelease(stored *catalog.Plan) bool {
	name := string(stored.Name)
	_, exported := r.files.Export.Objects[planfile.KindPlan][name]
	return r.plansOnly && !exported && r.server.notes[planfile.KindPlan][name] == nil
}

// requirePlan is a fault unless the plan will be there after the run.
func (r *run) requirePlan(name string) error {
	switch {
	case name == "" || r.files.Has(planfile.KindPlan, name):
		return nil
	case !r.server.hasPlan(name):
		return fault.At("/plan", "there is no plan %q in the files or on the server", wire.Excerpt(name))
	}
	return r.refuseIfPruned(planfile.KindPlan, name, "/plan")
}

func (v *inventory) hasPlan(name string) bool {
	return slices.ContainsFunc(v.plans, func(p catalog.PlanSummary) bool { return p.Name == name })
}
