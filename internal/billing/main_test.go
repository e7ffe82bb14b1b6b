package billing_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// shop is a tenant with one customer, acme, on nodes whose clock the test moves. It starts on 1 December 2026.
type shop struct {
	*apitest.Team
	t     testing.TB
	clock *apitest.Clock
	key   *apitest.Key
}

func spend(fields string) string {
	return `{"rules": [{"name": "spend", "algorithm": "calendar", "period": "month", ` + fields + `}]}`
}

func openShop(t testing.TB, fields string, options ...apitest.Option) *shop {
	s := &shop{t: t, clock: apitest.NewClock()}
	s.Team = apitest.Start(t, append(options, s.clock.Drive, func(_ testing.TB, config *node.Config) {
		config.Speedup, config.WebhookAllow = 5, []string{"127.0.0.1"}
	})...).SignUp(t)
	// A sign-in would end as the clock moves.
	s.Token = s.Post("/v1/tokens", `{"name": "billing", "access": "write"}`).Is(201).Text("secret")
	s.PutPlan("p", spend(fields))
	s.key = s.NewKey(`{"name": "k", "plan": "p", "owner": "acme"}`)
	return s
}

func onBoth(t *testing.T, fields string, test func(t *testing.T, s *shop)) {
	t.Parallel()
	for name, stores := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, openShop(t, fields, stores))
		})
	}
}

// ownRedis is apitest.Shared with a Redis that the test may break.
func ownRedis(server *testserver.Redis) apitest.Option {
	return func(t testing.TB, config *node.Config) {
		config.DatabaseURL, config.RedisURL = testserver.PostgresURL(t), server.URL()
	}
}

func (s *shop) grant(fields string) string {
	return s.Post("/v1/owners/acme/grants", `{"rule": "spend", `+fields+`}`).Is(201).Text("id")
}

func (s *shop) charge(cost int) *apitest.Response {
	return s.key.Check(fmt.Sprintf(`{"cost": %d}`, cost))
}

func (s *shop) reserve(cost int) string {
	return s.key.Check(fmt.Sprintf(`{"cost": %d, "reserve": true}`, cost)).Is(200).Text("ticket")
}

func (s *shop) settle(ticket string, cost int) {
	s.key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, "cost": %d}`, ticket, cost)).Has(`{"settled": true}`)
}

func (s *shop) at(instant string) {
	to, err := time.Parse(time.RFC3339, instant)
	require.NoError(s.t, err)
	s.clock.Set(to)
}

// await waits until a path of a GET's answer has the value, given as compact JSON.
func (s *shop) await(caller *apitest.Caller, route, path, want string) {
	s.t.Helper()
	got := ""
	defer func() { assert.Equal(s.t, want, got) }()
	apitest.Eventually(s.t, route+" has the figures", func() bool {
		got = caller.Get(route).At(path).Raw
		return got == want
	})
}

// awaitStatements takes some fields of each, the newest first.
func (s *shop) awaitStatements(fields, want string) {
	s.t.Helper()
	s.await(s.Caller, "/v1/statements?owner=acme", "items.#.["+fields+"]", want)
}
