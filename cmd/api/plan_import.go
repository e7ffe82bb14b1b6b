package main

import (
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/headgate-quota/headgate/internal/planimport"
)

type planImportCommand struct {
	From  string   `env:"-" required:"" enum:"envoy,nginx,sentinel,spring,kong" placeholder:"FORMAT" help:"envoy, nginx, sentinel, spring or kong."`
	Name  string   `env:"-" help:"The plan's name. Default: one made from the first file's."`
	Files []string `arg:"" name:"file" help:"The other limiter's settings. Several files make one plan."`
}

// Run keeps the notes on standard error, so that they are seen when the plan goes to a file.
func (c *planImportCommand) Run(command *kong.Context) error {
	imported, err := planimport.Files(c.From, c.Name, c.Files...)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(command.Stdout, imported.YAML); err != nil {
		return err
	}
	for _, note := range imported.Notes {
		fmt.Fprintln(command.Stderr, note)
	}
	for _, need := range imported.Needs {
		if need.IsAttr() {
			fmt.Fprintln(command.Stderr, "checks must send", need)
		}
	}
	return nil
}
