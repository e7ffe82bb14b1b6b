package redisstore

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// Old and new nodes count together during an upgrade, so both must write the same bytes under the same keys.
// The first release wrote testdata/keys.hg1.
func TestRedisHoldsWhatTheFirstReleaseWouldHaveWritten(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return openRedis(t, url, now) })
	r.Owner = limiter.NewOwner("tenant", "owner")
	r.FillWithEveryKind()
	released, err := os.ReadFile("testdata/keys.hg1")
	require.NoError(t, err)
	assert.Equal(t, string(released), contents(t, redisClient(t, url)))
}

// contents lists every key with what it holds.
func contents(t *testing.T, client *redis.Client) string {
	var lines []string
	for _, key := range client.Keys(t.Context(), "*").Val() {
		var value any = client.Get(t.Context(), key).Val()
		switch client.Type(t.Context(), key).Val() {
		case "list":
			value = client.LRange(t.Context(), key, 0, -1).Val()
		case "zset":
			value = fmt.Sprint(client.ZRangeWithScores(t.Context(), key, 0, -1).Val())
		}
		lines = append(lines, fmt.Sprintf("%s %x\n", key, value))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
