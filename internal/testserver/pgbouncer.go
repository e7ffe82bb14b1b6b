package testserver

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	pgBouncerConfig = `[databases]
* = host=%s port=%s user=postgres

[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = %s
default_pool_size = %d
`
	pgBouncerReady = "process up"
)

// StartPgBouncer puts PgBouncer in front of a database from PostgresURL until the test ends, and returns the
// database's URL through it. The mode is "session" or "transaction".
func StartPgBouncer(t testing.TB, databaseURL, mode string, poolSize int) string {
	t.Helper()
	needsServer(t)
	program, err := findProgram("pgbouncer", "/usr/sbin")
	require.NoError(t, err)
	address, err := url.Parse(databaseURL)
	require.NoError(t, err)
	folder, err := newServerFolder("pgbouncer")
	t.Cleanup(folder.remove)
	require.NoError(t, err)

	require.NoError(t, onFreePort(func(port string) error {
		config := fmt.Appendf(nil, pgBouncerConfig, address.Hostname(), address.Port(), loopback, port, mode, poolSize)
		if err := os.WriteFile(filepath.Join(folder.dir, "pgbouncer.ini"), config, 0o644); err != nil {
			return err
		}
		// On SIGTERM, PgBouncer 1.23 and later would wait for its clients.
		running, err := startProcessUntil(pgBouncerReady, folder.command(program, "pgbouncer.ini"), syscall.SIGKILL)
		if err == nil {
			t.Cleanup(running.stop)
			address.Host = net.JoinHostPort(loopback, port)
		}
		return err
	}))
	return address.String()
}
