package client_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	onePerUser = `{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"}]}`
	onePerIP   = `{"rules": [{"name": "r", "by": ["ip"], "limit": 1, "period": "1h"}]}`
	oneSlot    = `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 1, "ttl": "1h"}]}`
	// hourlyQueue lets one check go at once, and makes the next wait an hour.
	hourlyQueue = `{"rules": [
		{"name": "pace", "algorithm": "leaky_bucket", "limit": 1, "period": "1h", "max_wait": "1h"},
		{"name": "slots", "algorithm": "concurrency", "limit": 5, "ttl": "1h"},
		{"name": "tokens", "unit": "tokens", "algorithm": "sliding_log", "limit": 100, "period": "1d"}]}`
)

// fixture is a real node, and a client with a key on one plan.
type fixture struct {
	*client.Client
	t    *testing.T
	team *apitest.Team
	key  *apitest.Key
}

func start(t *testing.T, plan string, options ...apitest.Option) fixture {
	team := apitest.Start(t, options...).SignUp(t)
	key := team.KeyOn(plan)
	return fixture{connect(t, team.API.URL, key.Token), t, team, key}
}

// connect leaves time for a busy machine, where a timeout would fail open.
func connect(t *testing.T, url, key string, options ...client.Option) *client.Client {
	patient := []client.Option{client.WithTimeout(time.Minute), client.WithLogger(slog.New(slog.DiscardHandler))}
	c, err := client.New(url, key, append(patient, options...)...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func (f fixture) check(check client.Check) client.Decision {
	f.t.Helper()
	decision, err := f.Check(f.t.Context(), check)
	require.NoError(f.t, err)
	require.NoError(f.t, decision.Failure)
	return decision
}

func (f fixture) used(rule string) int64 {
	return f.key.Get("/v1/quota").Is(200).At(`rules.#(name=="` + rule + `").used`).Int()
}

func (f fixture) awaitUsed(rule string, want int64) {
	f.t.Helper()
	apitest.Eventually(f.t, rule+" is used as expected", func() bool { return f.used(rule) == want })
}

func isProblem(t *testing.T, err error, status int, name, detail string) {
	t.Helper()
	var problem *client.Problem
	require.ErrorAs(t, err, &problem)
	assert.Equal(t, status, problem.Status)
	assert.Equal(t, "urn:headgate:problem:"+name, problem.Type)
	assert.Contains(t, err.Error(), detail)
}
