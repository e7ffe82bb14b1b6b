package testserver

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartHeadgate runs a built binary on a new SQLite database until the test ends. It returns the URL.
func StartHeadgate(t testing.TB, binary string) (url string) {
	t.Helper()
	require.NoError(t, onFreePort(func(port string) error {
		address := net.JoinHostPort(loopback, port)
		cmd := exec.Command(binary)
		cmd.Dir = t.TempDir()
		// The caller's own settings might point at a real database.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HEADGATE_") })
		cmd.Env = append(cmd.Env, "HEADGATE_LISTEN="+address)
		running, err := startProcessUntil("is listening on", cmd, syscall.SIGKILL)
		if err == nil {
			url = "http://" + address
			t.Cleanup(running.stop)
		}
		return err
	}))
	return url
}
