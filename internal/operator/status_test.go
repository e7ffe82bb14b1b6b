package operator_test

import (
	"net/url"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const status = "/v1/operator/status"

func TestStatusOfOneProcess(t *testing.T) {
	t.Parallel()
	apitest.Start(t, withToken).As(t, token).Get(status).Has(`{"nodes.#.silent": [false], "database": {"kind": "sqlite", "up": true},
		"counters": {"kind": "memory", "up": true}, "backlog.#.waiting": [0, 0, 0], "backlog.#.behind_ms": [0, 0, 0]}`)
}

func TestStatusListsNodesAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared, withToken)
	operator := api.As(t, token)
	other := api.Another(t, func(_ testing.TB, c *node.Config) { c.Version, c.OperatorToken = "next", "" })
	apitest.Eventually(t, "both nodes are known", func() bool {
		now := operator.Get(status)
		return now.Text("nodes.1.version") == "next" && now.At("counting_nodes").Int() == 2
	})
	operator.Get(status).Has(`{"database.kind": "postgres", "counters": {"kind": "redis", "mode": "single", "up": true}}`)
	require.NoError(t, other.Node.Close())
	operator.Get(status).Has(`{"nodes.#": 1}`)

	api.Another(t, func(_ testing.TB, c *node.Config) { c.Now = func() time.Time { return time.Now().Add(-time.Minute) } })
	apitest.Eventually(t, "a node that last reported a minute ago is silent", func() bool { return operator.Get(status).At("nodes.1.silent").Bool() })
}

func TestStatusSaysHowFarWorkIsBehind(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		tenantID := path.Base(pathOf(api.SignUp(t)))
		// A block that cannot be read is never rolled up.
		require.NoError(t, api.Database(t).Write(t.Context(), func(tx *gorm.DB) error {
			return tx.Exec("INSERT INTO usage_blocks VALUES (?, 2, 0, 0, ?, ?)", tenantID, time.Now().Add(-time.Hour).Unix(), "broken").Error
		}))
		operator := api.As(t, token)
		backlog := operator.Get(status).At(`backlog.#(doing=="rolling up usage")`)
		assert.EqualValues(t, 1, backlog.Get("waiting").Int())
		assert.InDelta(t, 59*time.Minute.Milliseconds(), backlog.Get("behind_ms").Int(), float64(2*time.Minute.Milliseconds()))
		apitest.Eventually(t, "the node says that its loop is behind", func() bool {
			return operator.Get(status).At(`nodes.0.behind.#(doing=="rolling up usage")`).Exists()
		})
	}, withToken, func(_ testing.TB, c *node.Config) { c.Speedup = 10 })
}

func TestStatusAnswersWithTheDatabaseDown(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(testserver.PostgresURL(t))
	require.NoError(t, err)
	proxy := testserver.StartProxy(t, database.Host)
	database.Host = proxy.Addr()
	operator := apitest.Start(t, withToken, apitest.Setting(func(s *node.Settings) { s.DatabaseURL = database.String() })).As(t, token)
	proxy.Cut()
	operator.Get(status).Is(200).Has(`{"database.up": false, "nodes.#": 1, "backlog": []}`)
}
