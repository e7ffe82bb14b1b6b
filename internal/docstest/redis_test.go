package docstest_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestTheRedisUserInTheDocsMayDoAllThatANodeDoes(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t)
	admin := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer admin.Close()
	var command []any
	for _, word := range strings.Fields(regexp.MustCompile("ACL SETUSER[^`]*").FindString(readPage(t, "docs/operations/redis.md"))) {
		command = append(command, word)
	}
	require.NoError(t, admin.Do(t.Context(), command...).Err())

	clock := apitest.NewClock()
	api := apitest.Start(t, clock.Drive, apitest.Setting(func(s *node.Settings) { s.RedisURL = "redis://headgate:password@" + server.Addr() }))
	team := api.SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "bucket", "limit": 9, "period": "1m"}, {"name": "slots", "algorithm": "concurrency", "limit": 9},
		{"name": "log", "algorithm": "sliding_log", "limit": 9, "period": "2s"}, {"name": "quota", "algorithm": "calendar", "limit": 9, "period": "day"}]}`)
	for _, realCost := range []string{"1", "0", "1", "1"} {
		ticket := `{"ticket": "` + key.Check(`{"reserve": true}`).Is(200).Text("ticket") + `"`
		key.Post("/v1/renew", ticket+`}`).Is(200)
		key.Post("/v1/settle", ticket+`, "cost": `+realCost+`}`).Is(200)
		clock.Advance(time.Second)
	}
	team.Post("/v1/keys/"+key.ID+"/counters/reset", `{}`).Is(200)
	team.PutPlan("gates", `{"rules": [{"name": "room", "algorithm": "waiting_room", "limit": 1}, {"name": "breaker", "algorithm": "breaker", "period": "1m"},
		{"name": "strict", "by": ["user"], "limit": 1, "period": "1h", "ban": {"for": ["1m"]}}]}`)
	key = team.NewKey(`{"name": "k", "plan": "gates"}`)
	key.Post("/v1/settle", `{"failed": true, "ticket": "`+key.Check(`{"user": "ann"}`).Is(200).Text("ticket")+`"}`).Is(200)
	for _, user := range []string{"ann", "bob", "cy", "bob"} {
		key.Check(`{"user": "` + user + `"}`).Is(429)
	}
	key.Post("/v1/leave", `{"user": "ann"}`).Has(`{"left": true}`)
	clock.Advance(time.Minute)
	key.Check(`{"user": "cy"}`).Is(200)
	assert.Empty(t, admin.Do(t.Context(), "ACL", "LOG").Val())
	assert.NotContains(t, api.Log.String(), "level=ERROR")
}
