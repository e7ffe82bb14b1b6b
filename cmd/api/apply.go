package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

type exportCommand struct {
	Remote remoteFlags `embed:""`
	Dir    string      `env:"-" required:"" placeholder:"DIR" help:"The folder to write to."`
	Force  bool        `env:"-" help:"Also replace files that no earlier export wrote."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	client, err := plansync.NewClient(c.Remote.URL, c.Remote.Token)
	if err != nil {
		return err
	}
	return client.ExportAll(ctx, c.Dir, c.Force, os.Stdout)
}

type applyCommand struct {
	Remote   remoteFlags `embed:""`
	Check    bool        `env:"-" help:"Print the differences and change nothing. Exits with 2 if there are any."`
	Prune    bool        `env:"-" help:"List and then delete what the files lack, of each kind that they cover."`
	AllKinds bool        `env:"-" help:"With --prune, also delete the kinds of which the files have none."`
	Force    bool        `env:"-" help:"Also erase blocks and overrides that were added on the server."`
	Paths    []string    `arg:"" name:"path" help:"YAML or JSON files, or folders of them."`
}

func (c *applyCommand) Run(ctx context.Context) error {
	if c.AllKinds && !c.Prune {
		return errors.New("--all-kinds is only used with --prune")
	}
	files, err := planfile.ReadAll(c.Paths...)
	if err != nil {
		return err
	}
	client, err := plansync.NewClient(c.Remote.URL, c.Remote.Token)
	if err != nil {
		return err
	}
	options := plansync.Options{Check: c.Check, Prune: c.Prune, AllKinds: c.AllKinds, Force: c.Force, Getenv: os.Getenv, Now: time.Now()}
	if err = client.ApplyAll(ctx, files, options, os.Stdout); errors.Is(err, plansync.ErrDrift) {
		return drift{err}
	}
	return err
}

// drift has an exit code of its own, so that a pipeline can tell it from a failure.
type drift struct{ error }

func (drift) ExitCode() int { return 2 }
