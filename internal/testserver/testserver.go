// Package testserver starts real, throwaway PostgreSQL and Redis servers for tests, and a proxy that breaks the
// way to them. Everything listens on loopback, and nothing outlives the test binary, even one that is killed.
package testserver

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	sharedPostgres shared[*postgres]
	sharedRedis    shared[*Redis]
)

// Main is the body of a package's TestMain: it runs the tests, stops the shared servers they started, and exits.
func Main(m *testing.M) {
	code := m.Run()
	sharedPostgres.stop()
	sharedRedis.stop()
	os.Exit(code)
}

// PostgresURL returns the URL of a new, empty database on the package's shared server.
func PostgresURL(t testing.TB) string {
	t.Helper()
	url, err := sharedPostgres.get(t, startPostgres).createDatabase()
	require.NoError(t, err, "create a test database")
	return url
}

// RedisURL returns the URL of the package's shared Redis. Tests keep apart by using scopes of their own; one that
// freezes, flushes or kills its server uses StartRedis.
func RedisURL(t testing.TB) string {
	t.Helper()
	return sharedRedis.get(t, func() (*Redis, error) { return startRedis(nil) }).URL()
}

// needsServer leaves the test out of `go test -short`. Without that flag nothing is skipped: a missing server fails.
func needsServer(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a server, and -short starts none")
	}
}

// shared is a server that starts when the first test asks for it.
type shared[S interface{ stop() }] struct {
	mu      sync.Mutex
	started bool
	server  S
	err     error
}

func (s *shared[S]) get(t testing.TB, start func() (S, error)) S {
	t.Helper()
	needsServer(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started {
		s.started = true
		s.server, s.err = start()
	}
	require.NoError(t, s.err)
	return s.server
}

func (s *shared[S]) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started && s.err == nil {
		s.server.stop()
	}
}
