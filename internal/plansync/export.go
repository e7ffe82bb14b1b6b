package plansync

import (
	"context"
	"io"
	"slices"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Export prints the named plans, or all if none is named.
func (c *Client) Export(ctx context.Context, names []string, format planfile.Format, out io.Writer) error {
	plans, err := c.fetchPlans(ctx, names, &planfile.Export{})
	if err != nil {
		return err
	}
	var text []byte
	// The request decides the shape, so a script gets a list however many plans there are.
	if len(names) == 1 {
		text, err = format.Encode(plans[0])
	} else {
		text, err = format.EncodeAll(plans)
	}
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	return err
}

// ExportFiles is Export with a file in dir for each plan. It prints their paths, and removes nothing.
func (c *Client) ExportFiles(ctx context.Context, names []string, format planfile.Format, dir string, out io.Writer) error {
	record, err := planfile.ReadExport(dir)
	if err != nil {
		return err
	}
	plans, err := c.fetchPlans(ctx, names, &record)
	if err != nil {
		return err
	}
	files := make([]file, len(plans))
	for i, p := range plans {
		files[i].path = p.Name + "." + string(format)
		if files[i].text, err = format.Encode(p); err != nil {
			return err
		}
	}
	return writeFolder(dir, files, &record, out)
}

// fetchPlans gives plans in order of name, each once, so that exports can be compared and applied. It adds them to the record.
func (c *Client) fetchPlans(ctx context.Context, names []string, record *planfile.Export) (plans []planfile.Plan, err error) {
	if len(names) == 0 {
		listed, err := list[catalog.PlanSummary](ctx, c, "plans", nil, part)
		if err != nil {
			return nil, err
		}
		names = (&inventory{plans: listed}).names(planfile.KindPlan)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := planfile.ValidateName(name); err != nil {
			return nil, err
		}
		stored, err := c.readPlan(ctx, name)
		if err != nil {
			return nil, err
		}
		plans = append(plans, fileFormOf(&stored))
		record.Set(planfile.KindPlan, name, planfile.Exported{UpdatedAt: stored.UpdatedAt, Had: digestsOf(marksOfPlan(&stored.Spec)).String()})
	}
	return plans, nil
}
