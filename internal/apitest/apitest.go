// Package apitest runs real nodes for tests, and holds every response against the OpenAPI document.
package apitest

import (
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// leastHashMemoryKiB is the least that argon2 accepts.
const leastHashMemoryKiB = 8

// Option changes how a node is set up.
type Option func(t testing.TB, config *node.Config)

// Embedded is SQLite and counters in process.
func Embedded(testing.TB, *node.Config) {}

// Shared is PostgreSQL and Redis.
func Shared(t testing.TB, config *node.Config) {
	config.DatabaseURL = testserver.PostgresURL(t)
	// Sign-in throttles belong to no tenant, so tests on one Redis would use up each other's.
	config.RedisURL = testserver.StartRedis(t).URL()
}

// Setting changes settings.
func Setting(change func(*node.Settings)) Option {
	return func(_ testing.TB, config *node.Config) { change(&config.Settings) }
}

// Node is what tests use of a *node.Node. Naming that type in API would cost each test package seconds of compiling:
// Go generates the methods of every generic type that it can reach through fields, and there are thousands.
type Node interface {
	Address() string
	GRPCAddress() string
	MetricsAddress() string
	PublicURL() string
	Close() error
}

// API is one running node.
type API struct {
	URL    string
	Node   Node
	Config node.Config
	Log    *Log

	// client is the node's own: closing idle connections can break one that has just been answered on.
	client *http.Client
}

// OnBoth runs a test in both modes, in parallel with other tests.
func OnBoth(t *testing.T, test func(t *testing.T, api *API), options ...Option) {
	inBothModes(t, func(t *testing.T, backend Option) { test(t, Start(t, append([]Option{backend}, options...)...)) })
}

func inBothModes(t *testing.T, test func(t *testing.T, backend Option)) {
	t.Parallel()
	for name, backend := range map[string]Option{"embedded": Embedded, "shared": Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, backend)
		})
	}
}

// Configure returns the default settings, but on a free port, with time for a busy machine and with cheap password hashes.
func Configure(t testing.TB, options ...Option) node.Config {
	var config node.Config
	require.NoError(t, kong.ApplyDefaults(&config.Settings))
	config.Listen, config.DataDir, config.HashMemoryKiB = "127.0.0.1:0", t.TempDir(), leastHashMemoryKiB
	config.RedisTimeout, config.KafkaHandoffTimeout = testserver.Patience, testserver.Patience
	for _, option := range options {
		option(t, &config)
	}
	return config
}

// Start runs a node until the test ends.
func Start(t testing.TB, options ...Option) *API { return start(t, Configure(t, options...)) }

// Another runs one more node on the same stores.
func (api *API) Another(t testing.TB, options ...Option) *API {
	config := api.Config
	for _, option := range options {
		option(t, &config)
	}
	return start(t, config)
}

// Restart stops the node cleanly and starts it again, on another port.
func (api *API) Restart(t testing.TB) {
	require.NoError(t, api.Node.Close())
	*api = *api.Another(t)
}

func start(t testing.TB, config node.Config) *API {
	t.Helper()
	log, client := &Log{}, newClient()
	config.Logger = slog.New(slog.NewTextHandler(log, nil))
	running, err := node.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		client.CloseIdleConnections()
		assert.NoError(t, running.Close())
		if t.Failed() {
			t.Log(log.String())
		}
	})
	return &API{URL: "http://" + running.Address(), Node: running, Config: config, Log: log, client: client}
}

// Log is what a node has logged.
type Log struct {
	mu   sync.Mutex
	text []byte
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, line...)
	return len(line), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
