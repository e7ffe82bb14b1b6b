package main

import (
	"context"
	"os"
	"time"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

// planCommand keeps plans as files. It is a client of the REST API and opens no store.
type planCommand struct {
	Apply  planApplyCommand  `cmd:"" help:"Save the plans in YAML or JSON files to a server."`
	Export planExportCommand `cmd:"" help:"Write a server's plans as YAML or JSON."`
	Import planImportCommand `cmd:"" help:"Print a plan made from another limiter's settings. It needs no server."`
}

type remoteFlags struct {
	URL   string `env:"HEADGATE_URL" default:"http://127.0.0.1:8080" help:"The server's address."`
	Token string `env:"HEADGATE_TOKEN" help:"A management token (hgm_…) or a sign-in JWT."`
}

type planApplyCommand struct {
	Remote remoteFlags `embed:""`
	DryRun bool        `env:"-" help:"Print the difference and change nothing."`
	Force  bool        `env:"-" help:"Also erase blocks and overrides that were added on the server."`
	Files  []string    `arg:"" name:"file" help:"Plan files: JSON if the name ends in .json, else YAML."`
}

func (c *planApplyCommand) Run(ctx context.Context) error {
	files, err := planfile.ReadPlans(c.Files...)
	if err != nil {
		return err
	}
	client, err := plansync.NewClient(c.Remote.URL, c.Remote.Token)
	if err != nil {
		return err
	}
	return client.ApplyPlans(ctx, files, plansync.Options{Check: c.DryRun, Force: c.Force, Now: time.Now()}, os.Stdout)
}

type planExportCommand struct {
	Remote remoteFlags     `embed:""`
	Format planfile.Format `env:"-" enum:"yaml,json" default:"yaml" help:"yaml or json."`
	Dir    string          `env:"-" placeholder:"DIR" help:"Write one file for each plan into this folder, instead of printing."`
	Names  []string        `arg:"" name:"name" optional:"" help:"The plans to export. Default: all."`
}

func (c *planExportCommand) Run(ctx context.Context) error {
	client, err := plansync.NewClient(c.Remote.URL, c.Remote.Token)
	if err != nil {
		return err
	}
	if c.Dir != "" {
		return client.ExportFiles(ctx, c.Names, c.Format, c.Dir, os.Stdout)
	}
	return client.Export(ctx, c.Names, c.Format, os.Stdout)
}
