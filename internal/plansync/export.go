package plansync

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/headgate-quota/headgate/internal/planfile"
)

// Export prints the named plans, or all if none is named.
func (c *Client) Export(ctx context.Context, names []string, format planfile.Format, out io.Writer) error {
	plans, err := c.fetch(ctx, names)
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

// ExportFiles is Export with a file in dir for each plan. It prints their paths.
func (c *Client) ExportFiles(ctx context.Context, names []string, format planfile.Format, dir string, out io.Writer) error {
	plans, err := c.fetch(ctx, names)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, p := range plans {
		text, err := format.Encode(p)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, p.Name+"."+string(format))
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return err
		}
		fmt.Fprintln(out, path)
	}
	return nil
}

// fetch gives plans in order of name, each once, so that exports can be compared and applied.
func (c *Client) fetch(ctx context.Context, names []string) (plans []planfile.Plan, err error) {
	if len(names) == 0 {
		if names, err = c.names(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := planfile.ValidateName(name); err != nil {
			return nil, err
		}
		p, err := c.get(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("reading plan %q: %w", name, err)
		}
		plans = append(plans, planfile.Plan{Name: name, Spec: p.Spec})
	}
	return plans, nil
}
