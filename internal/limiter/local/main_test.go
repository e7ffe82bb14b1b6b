package local

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// openRedis leaves out the background probe, so that a test knows every call that is made.
func openRedis(t *testing.T, url string, now func() time.Time) *redisstore.Store {
	t.Helper()
	store, err := redisstore.New(redisstore.Config{Config: redisconn.Config{URL: url, Timeout: lt.Patience}, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func oneNode() int64 { return 1 }

// inProcess stands behind a wrapper in place of Redis, and counts the checks that reach it.
type inProcess struct {
	limiter.Store
	calls, checks int
	// during runs after a call is decided, and before it returns.
	during func()
}

func newInProcess(now func() time.Time) *inProcess {
	return &inProcess{Store: memstore.New(memstore.Config{Now: now}), during: func() {}}
}

func (s *inProcess) Decide(ctx context.Context, checks ...*limiter.Check) {
	s.calls, s.checks = s.calls+1, s.checks+len(checks)
	s.Store.Decide(ctx, checks...)
	s.during()
}
