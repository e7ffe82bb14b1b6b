// Command api is Headgate, a rate-limit and quota service. It is built as headgate.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by `make build`.
var version string

type commandLine struct {
	Serve         serveCommand         `cmd:"" default:"withargs" help:"Migrate, then serve. This is the default."`
	Export        exportCommand        `cmd:"" help:"Write a server's plans, owners, channels and alerts to a folder."`
	Apply         applyCommand         `cmd:"" help:"Make a server's plans, owners, channels and alerts as files say."`
	Plan          planCommand          `cmd:"" help:"Keep plans in files."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Print a link that lets a member choose a new password."`
	Demo          demoCommand          `cmd:"" help:"Start a throwaway instance with sample plans and generated traffic."`
	Health        healthCommand        `cmd:"" help:"Exit with 0 if the server on this host is ready."`
	Version       kong.VersionFlag     `env:"-" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process without waiting for the drain.
	context.AfterFunc(ctx, stop)
	unsetEmptySettings()
	command := kong.Parse(&commandLine{},
		kong.Name("headgate"), kong.Description("A rate-limit and quota service."), kong.Help(printHelp),
		kong.DefaultEnvars("HEADGATE"), kong.Vars{"version": builtVersion()}, kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}

// unsetEmptySettings gives an empty variable its default, as a template or a Compose file means it.
// An empty HEADGATE_LISTEN would otherwise open a random port to the world.
func unsetEmptySettings() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HEADGATE_") && strings.TrimSpace(value) == "" {
			_ = os.Unsetenv(name) // fails only for a name that the environment cannot hold
		}
	}
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
