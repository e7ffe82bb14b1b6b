package server

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// StartHeadgate starts a node on a new SQLite database. Without the address of a Redis it counts in process.
func StartHeadgate(ctx context.Context, binary, redisAddress string) (*Process, error) {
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
		return cmd
	})
}
