package node_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestThreeNodesStartAndWorkBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	config := apitest.Configure(t, apitest.Shared)
	// So few sessions make every connection of every node share them.
	config.DatabaseURL, config.Speedup = testserver.StartPgBouncer(t, config.DatabaseURL, "transaction", 4), 4
	var nodes [3]*apitest.API
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() { nodes[i] = (&apitest.API{Config: config}).Another(t) })
	}
	starting.Wait()
	require.False(t, t.Failed(), "all three start on the empty database")

	team := nodes[0].SignUp(t)
	key := team.KeyOn(yearly)
	for _, api := range nodes {
		key.Via(api).Check(`{"user": "u", "cost": 10}`).Is(200)
	}
	awaitCheckpoints(t, nodes[0].Database(t), 30)
	team.Via(nodes[1]).Delete("/v1/keys/" + key.ID).Is(204)
	for _, api := range nodes {
		apitest.Eventually(t, "the usage is stored", func() bool { return team.Via(api).Get("/v1/usage").Is(200).At("checks").Int() == 3 })
		apitest.Eventually(t, "the key is revoked", func() bool { return key.Via(api).Get("/v1/quota?user=u").Status == 401 })
		assert.NotContains(t, api.Log.String(), "SQLSTATE")
	}
}
