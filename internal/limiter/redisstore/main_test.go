package redisstore

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) {
	lt.SeedProperties()
	testserver.Main(m)
}

// openRedis leaves out the background probe, so that a test knows every call that is made.
func openRedis(t *testing.T, url string, now func() time.Time) *Store {
	t.Helper()
	store, err := New(Config{Config: redisconn.Config{URL: url, Timeout: lt.Patience}, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// open has the background probe, and a clock that stands still.
func open(config redisconn.Config) (*Store, error) {
	config.Timeout = lt.Patience
	store, err := New(Config{Config: config, Now: (&lt.Clock{}).Now})
	if err == nil {
		store.Start()
	}
	return store, err
}

// only is the shard of a store outside a Cluster.
func (s *Store) only() *shard { return s.servers.At(0) }

// giveUpAfter shortens one shard's calls, to a server that is frozen. Other shards and the budgets of jobs stay
// patient, since on a busy machine a short budget would make the failure inconclusive.
func (s *shard) giveUpAfter(timeout time.Duration) (restore func()) {
	s.timeout = timeout
	return func() { s.timeout = lt.Patience }
}

func redisClient(t *testing.T, url string) *redis.Client {
	t.Helper()
	return openRedis(t, url, nil).only().Client
}

func asOperation(check *limiter.Check) operation { return (*checkOperation)(check) }
