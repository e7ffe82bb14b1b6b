package operator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

// eachRoute walks the OpenAPI document, so a new route is covered without being listed.
func eachRoute(visit func(method, path string)) {
	for path, item := range apitest.Document().Paths.Map() {
		for method := range item.Operations() {
			if strings.HasPrefix(path, "/v1/operator/") {
				visit(method, strings.Replace(path, "{id}", "ten_1", 1))
			}
		}
	}
}

func TestWithoutTheSettingThereIsNoOperator(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	for _, given := range []string{"", token} {
		eachRoute(func(method, path string) { api.As(t, given).Do(method, path, `{}`).Fails(404, "no route") })
	}
	api.As(t, "").Get("/operator").Fails(404)
}

func TestAWeakTokenStopsTheStart(t *testing.T) {
	t.Parallel()
	for weak, why := range map[string]string{token[1:]: "at least 32", token[1:] + "  ": "at least 32", token + "é": "ASCII"} {
		_, err := node.Start(t.Context(), apitest.Configure(t, apitest.Setting(func(s *node.Settings) { s.OperatorToken = weak })))
		require.ErrorContains(t, err, "HEADGATE_OPERATOR_TOKEN")
		assert.ErrorContains(t, err, why)
		assert.NotContains(t, err.Error(), token[1:])
	}
}

func TestOnlyTheTokenOpensTheOperatorsRoutes(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, withToken, apitest.Setting(func(s *node.Settings) { s.TrustedProxies = []string{"127.0.0.1"} }))
	team := api.SignUp(t)
	key, managing := team.KeyOn(anyPlan), team.Post("/v1/tokens", `{"name": "ci", "access": "write"}`).Text("secret")
	for i, wrong := range []string{"", team.Token, key.Token, managing, token + "0", token[1:]} {
		eachRoute(func(method, path string) {
			api.As(t, wrong).Do(method, path, `{}`, "X-Forwarded-For", fmt.Sprint("192.0.2.", i), "Cookie", "headgate="+team.Token).Fails(401)
		})
	}
	api.As(t, token).Get(tenants).Is(200)
	api.As(t, "").Get("/operator").Is(200)
}

func TestTheTokenOpensNothingOfATenants(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, withToken)
	team, operator := api.SignUp(t), api.As(t, token)
	team.PutPlan("private", anyPlan)
	key := team.NewKey(`{"name": "private", "plan": "private", "owner": "private"}`)
	key.Check(`{"user": "private"}`).Is(200)
	for _, path := range []string{"/v1/keys", "/v1/plans", "/v1/decisions", "/v1/me", "/v1/quota"} {
		operator.Do("GET", path, "", "X-Headgate-Tenant", team.Get("/v1/me").Text("tenant.id")).Fails(401)
	}
	for _, path := range []string{tenants, pathOf(team), "/v1/operator/status"} {
		body := operator.Get(path).Is(200).Body
		assert.NotContains(t, body, "private")
		assert.NotContains(t, body, key.ID)
	}
}

func TestWrongTokensAreThrottledByAddress(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		from := func(address, given string) *apitest.Response {
			return api.As(t, given).Do("GET", tenants, "", "X-Forwarded-For", address)
		}
		for range 15 {
			from("192.0.2.1", token).Is(200)
		}
		for range 10 {
			from("192.0.2.1", "a guess").Fails(401)
		}
		from("192.0.2.1", "a guess").Fails(429, "too many attempts")
		from("192.0.2.1", token).Fails(429, "too many attempts")
		from("192.0.2.2", token).Is(200)
		assert.NotContains(t, api.Log.String(), token)
	}, withToken, apitest.Setting(func(s *node.Settings) { s.TrustedProxies = []string{"127.0.0.1"} }))
}
