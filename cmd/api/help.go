package main

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// printHelp follows the list of commands with the help of serve, since headgate alone serves and
// takes its settings. Kong shows a command's flags only when it is named.
func printHelp(options kong.HelpOptions, asked *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, asked); err != nil || asked.Selected() != nil {
		return err
	}
	serve, err := kong.Trace(asked.Kong, []string{"serve"})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(asked.Stdout, "\nEach setting of the server is a flag and an environment variable.\n\n"); err != nil {
		return err
	}
	return kong.DefaultHelpPrinter(options, serve)
}
