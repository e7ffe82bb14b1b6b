package node_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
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

func TestWritesWorkAgainAfterTheDatabaseWasReadOnly(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared)
	team := api.SignUp(t)
	key := team.KeyOn(yearly)
	reader := api.As(t, team.Post("/v1/tokens", `{"name": "reader", "access": "read"}`).Is(201).Text("secret"))
	operator, err := pgx.Connect(t.Context(), api.Config.DatabaseURL)
	require.NoError(t, err)
	defer operator.Close(t.Context())
	run := func(statement string) {
		_, err := operator.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	awaitReadiness := func(status string) {
		apitest.Eventually(t, "the node is "+status, func() bool { return reader.Get("/readyz").Is(200).Text("status") == status })
	}

	run("ALTER DATABASE " + operator.Config().Database + " SET default_transaction_read_only = on")
	run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	apitest.Eventually(t, "the node notices", func() bool { return strings.Contains(api.Log.String(), "the database is read-only; checks and reads") })
	apitest.Eventually(t, "reads go on", func() bool { return reader.Get("/v1/plans/p").Status == 200 })
	reader.Get("/readyz").Has(`{"status": "degraded", "down": ["database"]}`)
	team.Put("/v1/plans/second", yearly).Fails(503, "read-only")
	key.Check(`{"user": "u"}`).Is(200)

	// This ends no session, and those that began read-only stay so.
	run("ALTER DATABASE " + operator.Config().Database + " RESET default_transaction_read_only")
	awaitReadiness("ok")
	apitest.Eventually(t, "a write works", func() bool { return team.Put("/v1/plans/second", yearly).Status == 201 })
	apitest.Eventually(t, "the usage that was held is stored", func() bool { return team.Get("/v1/usage").At("checks").Int() == 1 })
}
