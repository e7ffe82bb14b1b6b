package testserver

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Redis is a server that one test owns and may break. Call its methods from the test's goroutine.
type Redis struct {
	t       testing.TB
	program string
	args    []string
	dir     string
	port    string
	process *process
}

// StartRedis starts a server that keeps nothing on disk and stops with the test. The args go to redis-server
// after the defaults, so they win.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	needsServer(t)
	r, err := startRedis(args)
	require.NoError(t, err)
	r.t = t
	t.Cleanup(r.stop)
	return r
}

func startRedis(args []string) (*Redis, error) {
	program, err := findProgram("redis-server")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "headgate-redis-")
	if err != nil {
		return nil, err
	}
	r := &Redis{program: program, args: args, dir: dir}
	if err := onFreePort(r.start); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return r, nil
}

func (r *Redis) start(port string) error {
	cmd := exec.Command(r.program, append([]string{"--bind", loopback, "--port", port, "--save", ""}, r.args...)...)
	cmd.Dir = r.dir
	process, err := startProcess(cmd, syscall.SIGKILL)
	if err == nil {
		r.port, r.process = port, process
	}
	return err
}

// Addr returns the server's host:port.
func (r *Redis) Addr() string { return net.JoinHostPort(loopback, r.port) }

// URL returns the server's redis:// URL.
func (r *Redis) URL() string { return "redis://" + r.Addr() }

// Freeze stops the process without ending it: connections stay open, and what they send waits for Thaw.
func (r *Redis) Freeze() {
	r.t.Helper()
	require.NoError(r.t, r.process.cmd.Process.Signal(syscall.SIGSTOP))
	// A signal takes a moment to land, in which the server could still answer.
	require.Eventually(r.t, r.isStopped, startTimeout, time.Millisecond, "Redis did not freeze")
}

func (r *Redis) isStopped() bool {
	pid := strconv.Itoa(r.process.cmd.Process.Pid)
	// Slim Linux images have no ps, and macOS has no /proc.
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return strings.Contains(string(stat), ") T ")
	}
	state, err := exec.Command("ps", "-o", "state=", "-p", pid).Output()
	return err == nil && strings.Contains(string(state), "T")
}

// Thaw lets a frozen server go on.
func (r *Redis) Thaw() {
	r.t.Helper()
	require.NoError(r.t, r.process.cmd.Process.Signal(syscall.SIGCONT))
}

// Kill ends the server as a crash would, and returns once it is gone.
func (r *Redis) Kill() { r.process.stop() }

// Restart kills the server if it runs, and starts another on the same address. The data is lost, unless the
// args turned persistence on.
func (r *Redis) Restart() {
	r.t.Helper()
	r.Kill()
	require.NoError(r.t, r.start(r.port))
}

func (r *Redis) stop() {
	r.Kill()
	_ = os.RemoveAll(r.dir) // a leftover temporary folder is no reason to fail tests
}
