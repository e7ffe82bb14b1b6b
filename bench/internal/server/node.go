package server

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/bench/internal/baseline"
	"github.com/headgate-quota/headgate/bench/internal/work"
)

// StartHeadgate starts a node on a new SQLite database. Without the address of a Redis it counts in process.
// settings, such as "HEADGATE_TENANT_KEYS=5", replace the benchmark's own.
func StartHeadgate(ctx context.Context, binary, redisAddress string, settings ...string) (*Process, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	return start(ctx, func(address string) *exec.Cmd {
		cmd := exec.Command(binary)
		// The caller's own settings might point at a real database.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HEADGATE_") })
		cmd.Env = append(cmd.Env, "HEADGATE_LISTEN="+address, "HEADGATE_DATA_DIR=data", "HEADGATE_METRICS_LISTEN=127.0.0.1:0")
		if redisAddress != "" {
			// On a saturated machine a stall must show as latency, not as a cheap degraded answer.
			cmd.Env = append(cmd.Env, "HEADGATE_REDIS_URL=redis://"+redisAddress, "HEADGATE_REDIS_TIMEOUT=5s")
		}
		cmd.Env = append(cmd.Env, settings...)
		return cmd
	})
}

// StartBaseline runs this binary again as a baseline, so that it has a process of its own, as Headgate does.
func StartBaseline(ctx context.Context, w work.Work, redisAddress string) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(ctx, func(address string) *exec.Cmd {
		config, _ := json.Marshal(baseline.Config{Listen: address, Redis: redisAddress, Work: w}) // plain fields cannot fail
		return exec.Command(self, baseline.Subcommand, string(config))
	})
}
