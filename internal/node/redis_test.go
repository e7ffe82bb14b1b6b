package node_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestEachRedisModeEnforcesTwoRulesOverTLS(t *testing.T) {
	t.Parallel()
	const plan = `{"rules": [
		{"name": "each", "limit": 2, "period": "366d", "by": ["user"]}, {"name": "all", "limit": 3, "period": "366d"}]}`
	for mode, start := range map[string]func(*testing.T, testserver.Security) string{
		"single":   func(t *testing.T, s testserver.Security) string { return s.URL(s.StartRedis(t)) },
		"sentinel": func(t *testing.T, s testserver.Security) string { return testserver.StartSentinel(t, s).URL() },
		"cluster":  func(t *testing.T, s testserver.Security) string { return testserver.StartCluster(t, s, 2).URL() },
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			security := testserver.Secured(t)
			url := start(t, security)
			api := apitest.Start(t, apitest.Setting(func(s *node.Settings) {
				s.RedisMode, s.RedisURL, s.RedisCAFile = mode, url, security.CAFile
			}))
			key := api.SignUp(t).KeyOn(plan)
			from := func(user string) string { return fmt.Sprintf(`{"user": %q}`, user) }
			assert.Equal(t, 2, key.Passes(3, from("{a}")))
			assert.Equal(t, 1, key.Passes(3, from("}b{")))

			api.Restart(t)
			answer := key.Check(from("{}")).Is(429)
			assert.Equal(t, "all", answer.Text("rule"), "the count is in Redis")
			assert.False(t, answer.At("degraded").Bool())
			assert.NotContains(t, api.Log.String(), "level=ERROR")
		})
	}
}

func TestRedisCAFileMustBeUsable(t *testing.T) {
	t.Parallel()
	addr, caFile := testserver.FreeAddr(t), testserver.Secured(t).CAFile
	for says, change := range map[string]func(*node.Settings){
		"HEADGATE_REDIS_CA_FILE":   func(s *node.Settings) { s.RedisURL, s.RedisCAFile = "rediss://"+addr, caFile+".absent" },
		"rediss://":                func(s *node.Settings) { s.RedisURL, s.RedisCAFile = "redis://"+addr, caFile },
		"needs HEADGATE_REDIS_URL": func(s *node.Settings) { s.RedisCAFile = caFile },
	} {
		config := apitest.Configure(t, apitest.Setting(change))
		config.Logger = slog.New(slog.DiscardHandler)
		_, err := node.Start(t.Context(), config)
		require.ErrorContains(t, err, says)
	}
}
