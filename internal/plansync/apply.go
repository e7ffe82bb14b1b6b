package plansync

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/headgate-quota/headgate/internal/planfile"
)

// ErrDrift is the result of a check that found a difference.
var ErrDrift = errors.New("the server differs from the files")

// Options say how files are applied.
type Options struct {
	// Check prints the differences and changes nothing.
	Check bool
	// Prune deletes what the files lack, of the kinds that they cover. With AllKinds they cover all.
	Prune, AllKinds bool
	// Force erases blocks and overrides that the files never had.
	Force bool
	// Getenv finds the channels' secrets.
	Getenv func(string) string
	// Now tells which blocks and overrides have ended.
	Now time.Time
}

// run is one apply.
type run struct {
	*Client
	Options
	files *planfile.Files
	out   io.Writer
	// plansOnly is `headgate plan apply`, whose output and habits scripts rely on.
	plansOnly bool
	server    inventory

	// changes are in the order in which they can be made.
	changes []*change
	// problems stop the run before its first change.
	problems []error
	// remarks are printed before the summary.
	remarks []string
	// movedTo has the plan that an owner's keys will be on, once the owner is saved.
	movedTo map[string]string
}

// ApplyAll makes the server as the files say. It compares everything before it changes anything.
func (c *Client) ApplyAll(ctx context.Context, files *planfile.Files, options Options, out io.Writer) error {
	return (&run{Client: c, Options: options, files: files, out: out}).apply(ctx)
}

// ApplyPlans is ApplyAll for `headgate plan apply`, whose check is no failure.
func (c *Client) ApplyPlans(ctx context.Context, files *planfile.Files, options Options, out io.Writer) error {
	err := (&run{Client: c, Options: options, files: files, out: out, plansOnly: true}).apply(ctx)
	if errors.Is(err, ErrDrift) {
		return nil
	}
	return err
}

// Apply is ApplyPlans with no options, for plans that were not exported.
func (c *Client) Apply(ctx context.Context, documents []*planfile.Document, out io.Writer) error {
	return c.ApplyPlans(ctx, &planfile.Files{Plans: documents}, Options{Now: time.Now()}, out)
}

func (r *run) apply(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		r.takeInventory, r.comparePlans, r.compareOwners, r.compareChannels, r.compareAlerts, r.findExtras,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if len(r.problems) > 0 {
		return errors.Join(planfile.Join(r.problems), errors.New("nothing was changed"))
	}
	if r.Check {
		return r.printDifferences()
	}
	if err := r.stopAtLosses(); err != nil {
		return err
	}
	r.printDeletions()
	return r.makeChanges(ctx)
}

func (r *run) refuse(source planfile.Source, err error) {
	r.problems = append(r.problems, source.Locate(err))
}
