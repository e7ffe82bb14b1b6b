package plansync

import (
	"context"
	"fmt"
	"io"

	"github.com/aymanbagabas/go-udiff"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

// change is what applying one document would do.
type change struct {
	document *planfile.Document
	// before is nil for a new plan.
	before *stored
	// difference is empty if the server has the plan already.
	difference string
}

// Apply saves the plans that differ from the server's, in order, and reports on each. It stops at
// the first that fails.
func (c *Client) Apply(ctx context.Context, documents []*planfile.Document, out io.Writer) error {
	changes, err := c.compareAll(ctx, documents)
	if err != nil {
		return err
	}
	for _, change := range changes {
		outcome, warnings, err := c.save(ctx, change)
		if err != nil {
			return change.document.Locate(fmt.Errorf("saving plan %q: %w", change.document.Name, err))
		}
		fmt.Fprintf(out, "%s: %s\n", change.document.Name, outcome)
		for _, warning := range warnings {
			fmt.Fprintf(out, "  warning: %v\n", change.document.Locate(fault.At(warning.Pointer, "%s", warning.Detail)))
		}
	}
	return nil
}

// DryRun prints what Apply would change, as a unified difference. It only reads.
func (c *Client) DryRun(ctx context.Context, documents []*planfile.Document, out io.Writer) error {
	changes, err := c.compareAll(ctx, documents)
	if err != nil {
		return err
	}
	for _, change := range changes {
		outcome := "would be updated"
		switch {
		case change.before == nil:
			outcome = "would be created"
		case change.difference == "":
			outcome = change.unchanged()
		}
		fmt.Fprintf(out, "%s: %s\n%s", change.document.Name, outcome, change.difference)
	}
	return nil
}

func (c *Client) compareAll(ctx context.Context, documents []*planfile.Document) ([]change, error) {
	changes := make([]change, len(documents))
	for i, document := range documents {
		before, err := c.get(ctx, document.Name)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
		changes[i] = change{document: document, before: before}
		if changes[i].difference, err = difference(before, document.Plan); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// difference compares exported forms, so that a file's layout and comments are no change.
func difference(before *stored, after planfile.Plan) (string, error) {
	newText, err := planfile.YAML.Encode(after)
	if err != nil {
		return "", err
	}
	oldLabel, oldText := after.Name+" (none)", []byte(nil)
	if before != nil {
		oldLabel = fmt.Sprintf("%s (version %d)", after.Name, before.Version)
		oldText, err = planfile.YAML.Encode(before.Plan)
	}
	return udiff.Unified(oldLabel, after.Name+" (file)", string(oldText), string(newText)), err
}

func (c *Client) save(ctx context.Context, change change) (outcome string, warnings []wire.Warning, err error) {
	if change.difference == "" {
		return change.unchanged(), nil, nil
	}
	saved, err := c.put(ctx, change.document.Plan, change.before)
	switch {
	case fault.KindOf(err) == fault.Stale:
		return "", nil, fault.New(fault.Stale, "it changed on the server just now; see the difference with --dry-run, then apply again")
	case err != nil:
		return "", nil, err
	case change.before == nil:
		return fmt.Sprintf("created (version %d)", saved.Version), saved.Warnings, nil
	}
	return fmt.Sprintf("updated (version %d)", saved.Version), saved.Warnings, nil
}

func (c change) unchanged() string { return fmt.Sprintf("unchanged (version %d)", c.before.Version) }
