package testserver

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience replaces a node's timeouts in tests, so that a busy machine is not taken for an outage.
const Patience = 10 * time.Second

// PatientSettings is the environment that gives a process that patience. The timeout for Redis matters without Redis too:
// it also bounds the look-up of a key.
func PatientSettings() []string {
	return []string{"HEADGATE_REDIS_TIMEOUT=" + Patience.String(), "HEADGATE_KAFKA_HANDOFF_TIMEOUT=" + Patience.String()}
}

// StartHeadgate runs a built binary on a new SQLite database until the test ends. It returns the URL.
func StartHeadgate(t testing.TB, binary string) (url string) {
	t.Helper()
	require.NoError(t, onFreePort(func(port string) error {
		address := net.JoinHostPort(loopback, port)
		cmd := exec.Command(binary)
		cmd.Dir = t.TempDir()
		// The caller's own settings might point at a real database.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HEADGATE_") })
		cmd.Env = slices.Concat(cmd.Env, PatientSettings(), []string{"HEADGATE_LISTEN=" + address})
		running, err := startProcessUntil("is listening on", cmd, syscall.SIGKILL)
		if err == nil {
			url = "http://" + address
			t.Cleanup(running.stop)
		}
		return err
	}))
	return url
}
