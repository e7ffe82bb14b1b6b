package node_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
)

var yearly = `{"rules": [{"name": "quota", "by": ["user"], "algorithm": "calendar", "limit": 100, "period": "year", ` + apitest.AtNoon + `}]}`

func awaitCheckpoints(t *testing.T, db *database.DB, total int64) {
	apitest.Eventually(t, "the usage is checkpointed", func() bool {
		return dbtest.Number(t, db, "SELECT COALESCE(SUM(used), 0) FROM checkpoints") == total
	})
}

func awaitUsed(key *apitest.Key, user string, used int64) {
	apitest.Eventually(key.T, user+" has the usage", func() bool {
		standing := key.Get("/v1/quota?user=" + user)
		return !standing.At("degraded").Bool() && standing.At("rules.0.used").Int() == used
	})
}

func TestQuotasOutliveRedisData(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	first := apitest.Start(t, apitest.Shared, b.use)
	second, db := first.Another(t), first.Database(t)
	team := first.SignUp(t)
	key := team.KeyOn(yearly)
	key.Check(`{"user": "busy", "cost": 30}`).Is(200)
	key.Via(second).Check(`{"user": "idle", "cost": 20}`).Is(200)
	key.Check(`{"user": "pardoned", "cost": 9}`).Is(200)
	awaitCheckpoints(t, db, 59)
	team.Post("/v1/keys/"+key.ID+"/counters/reset", `{"user": "pardoned"}`).Is(200)

	b.Restart()
	key.Check(`{"user": "busy", "cost": 5}`).Is(200)
	awaitUsed(key, "busy", 35)
	awaitUsed(key, "idle", 20)
	awaitCheckpoints(t, db, 55)
	awaitUsed(key, "pardoned", 0)
}

func TestQuotasOutliveRedisAndEveryNode(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	api := apitest.Start(t, b.use)
	team := api.SignUp(t)
	key := team.KeyOn(yearly)
	key.Check(`{"user": "u", "cost": 30}`).Is(200)
	require.NoError(t, api.Node.Close())

	b.do("FLUSHALL")
	api.Restart(t)
	awaitUsed(key, "u", 30)
}

func TestQuotaOfAllOwnersOutlivesRedisData(t *testing.T) {
	t.Parallel()
	b := startBreakable(t)
	api := apitest.Start(t, b.use)
	team := api.SignUp(t)
	key := team.KeyOn(strings.Replace(yearly, `"by"`, `"scope": "tenant", "by"`, 1))
	key.Check(`{"user": "u", "cost": 30}`).Is(200)
	team.NewKey(`{"name": "another", "plan": "p"}`).Check(`{"user": "u", "cost": 4}`).Is(200)
	awaitCheckpoints(t, api.Database(t), 34)
	b.do("FLUSHALL")
	awaitUsed(key, "u", 34)
}
