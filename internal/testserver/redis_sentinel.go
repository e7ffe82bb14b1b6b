package testserver

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const masterName = "counters"

// Sentinel is a master, its replica and one Sentinel, which is a quorum by itself.
type Sentinel struct {
	Master, Replica *Redis

	security Security
	watcher  *Redis
	admin    admin
}

// StartSentinel returns once the replica could take over. Everything stops with the test.
func StartSentinel(t testing.TB, security Security) *Sentinel {
	t.Helper()
	s := &Sentinel{security: security, Master: security.StartRedis(t), watcher: newRedis(t)}
	s.Replica = security.StartRedis(t, "--replicaof", loopback, s.Master.port)
	// A Sentinel looks for replicas when it starts, and then only every ten seconds.
	security.admin(s.Master, security.Password).await("state=online", "INFO", "replication")
	require.NoError(t, onFreePort(s.startWatcher))
	s.admin = security.admin(s.watcher, security.SentinelPassword)
	s.admin.await("master-link-status ok", "SENTINEL", "REPLICAS", masterName)
	return s
}

// startWatcher does startProcess's work, because a Sentinel says that it is ready in other words.
func (s *Sentinel) startWatcher(port string) error {
	config := fmt.Sprintf("sentinel monitor %s %s %s 1\n", masterName, loopback, s.Master.port)
	if s.security.Password != "" {
		config += fmt.Sprintf("sentinel auth-pass %s %q\nrequirepass %q\n", masterName, s.security.Password, s.security.SentinelPassword)
	}
	file, log := filepath.Join(s.watcher.dir, "sentinel.conf"), filepath.Join(s.watcher.dir, "server.log")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return err
	}
	args := append([]string{file, "--sentinel", "--logfile", log, "--bind", loopback, "--port", port}, s.security.tlsArgs(port)...)
	p := &process{cmd: exec.Command(s.watcher.program, args...), stopSignal: syscall.SIGKILL, exited: make(chan struct{})}
	p.cmd.Dir = s.watcher.dir
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // it ends by a signal
		close(p.exited)
	}()
	s.watcher.port, s.watcher.process = port, p
	s.watcher.t.Cleanup(p.stop)
	if err := p.startWatchdog(); err != nil {
		return err
	}
	require.Eventually(s.watcher.t, func() bool {
		text, _ := os.ReadFile(log) // absent at first
		return p.hasExited() || strings.Contains(string(text), "+monitor")
	}, startTimeout, pollInterval, "Sentinel did not start")
	if p.hasExited() {
		return errPortTaken
	}
	return nil
}

// URL returns the URL for the mode "sentinel".
func (s *Sentinel) URL() string {
	address, query := s.security.url(s.watcher, s.security.SentinelPassword), url.Values{"master_name": {masterName}}
	if s.security.Password != "" {
		query.Set("password", s.security.Password)
	}
	address.RawQuery = query.Encode()
	return address.String()
}

// FailOver kills the master, and returns once the Sentinel names the replica. Until now the Sentinel
// was patient, so that a busy machine causes no failover of its own.
func (s *Sentinel) FailOver() {
	s.Master.Kill()
	s.admin.must("SENTINEL", "SET", masterName, "down-after-milliseconds", 1000, "failover-timeout", 3000)
	s.admin.await(s.Replica.port, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName)
}

// await repeats a command until its reply has the text in it.
func (a admin) await(text string, command ...any) {
	a.t.Helper()
	require.Eventually(a.t, func() bool {
		return strings.Contains(fmt.Sprint(a.client.Do(a.t.Context(), command...).Val()), text)
	}, startTimeout, 4*pollInterval, "%v did not come to say %q", command, text)
}
