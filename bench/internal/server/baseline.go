package server

import (
	"context"
	"os"
	"os/exec"

	"github.com/headgate-quota/headgate/bench/internal/baseline"
)

// StartBaseline runs this binary again as a baseline, with the flags of baseline.Serve. A process of
// its own gives it what Headgate has: no scheduler or heap shared with the load generator.
func StartBaseline(ctx context.Context, flags ...string) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(ctx, func(address string) *exec.Cmd {
		return exec.Command(self, append([]string{baseline.Subcommand, "-listen", address}, flags...)...)
	})
}
