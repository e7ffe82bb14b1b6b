package plansync

import (
	"context"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/headgate-quota/headgate/internal/applynote"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

// action is what happens to an object, as a word of the output.
type action string

const (
	unchanged action = "unchanged"
	created   action = "created"
	updated   action = "updated"
	deleted   action = "deleted"
)

// change is what an apply does to one object.
type change struct {
	kind   planfile.Kind
	name   string
	action action
	// source is nil for a deletion.
	source *planfile.Source
	// before and after are the object as files have it, without secrets. Either is nil if there is none.
	before, after any
	// version is a plan's version on the server.
	version int64
	// losses are the blocks and overrides that the change erases, and that the files never had.
	losses []mark
	// lossesAllowed shows them without stopping.
	lossesAllowed bool
	// note is saved once the change is made. It is nil if the server's is right.
	note *applynote.Note
	make func(context.Context) ([]wire.Warning, error)
}

// add compares exported forms, so that a file's layout and comments are no change.
func (r *run) add(c *change) {
	switch {
	case c.action != "":
	case c.before == nil:
		c.action = created
	case wire.Tag(c.before) == wire.Tag(c.after):
		c.action, c.before, c.after, c.make = unchanged, nil, nil, nil
	default:
		c.action = updated
	}
	r.changes = append(r.changes, c)
}

func (c *change) String() string { return fmt.Sprintf("%s %q", c.kind, c.name) }

// difference is a unified diff.
func (c *change) difference() (string, error) {
	var texts [2][]byte
	for i, side := range []any{c.before, c.after} {
		if side == nil {
			continue
		}
		var err error
		if texts[i], err = planfile.EncodeYAML(side); err != nil {
			return "", err
		}
	}
	held := "server"
	if c.before == nil {
		held = "none"
	} else if c.version > 0 {
		held = fmt.Sprint("version ", c.version)
	}
	return udiff.Unified(c.name+" ("+held+")", c.name+" (file)", string(texts[0]), string(texts[1])), nil
}

func (r *run) makeChanges(ctx context.Context) error {
	for i, c := range r.changes {
		var warnings []wire.Warning
		if c.action != unchanged {
			var err error
			if warnings, err = c.make(ctx); err != nil {
				// What has been done must be noted even after an interrupt.
				r.saveNotes(context.WithoutCancel(ctx), r.changes[:i])
				r.printHalfway(i, err)
				return r.explain(c, err)
			}
		}
		r.printDone(c, warnings)
	}
	r.saveNotes(ctx, r.changes)
	r.printSummary(r.changes, "")
	return nil
}

func (r *run) explain(c *change, err error) error {
	if fault.KindOf(err) == fault.Stale {
		flag := "--check"
		if r.plansOnly {
			flag = "--dry-run"
		}
		err = fault.New(fault.Stale, "it changed on the server just now; see the difference with %s, then apply again", flag)
	}
	if c.source == nil {
		return fmt.Errorf("deleting %v: %w", c, err)
	}
	return c.source.Locate(fmt.Errorf("saving %v: %w", c, err))
}

func errTypeChanged(c *change, present string) error {
	return fault.At("/type", "%v is of type %s, which cannot be changed; give the new one another name, and remove the old one with --prune", c, present)
}
