package httpapi_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/httpapi"
	"github.com/headgate-quota/headgate/internal/node"
)

// The tests in this file walk the OpenAPI document, so a new route is covered without being listed.

const operatorToken = "0123456789abcdef0123456789abcdef"

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

type route struct {
	method, path string
	*openapi3.Operation
}

func routes() (all []route) {
	for path, item := range apitest.Document().Paths.Map() {
		for method, operation := range item.Operations() {
			all = append(all, route{method, path, operation})
		}
	}
	return all
}

func (r route) takes(scheme string) bool {
	return r.Security != nil && (*r.Security)[0][scheme] != nil
}

func (r route) with(value string) string { return pathParameter.ReplaceAllLiteralString(r.path, value) }

func TestEveryRouteIsDocumented(t *testing.T) {
	t.Parallel()
	router, err := httpapi.New(httpapi.Services{OperatorToken: operatorToken})
	require.NoError(t, err)
	var served, documented []string
	for _, r := range router.Routes() {
		if strings.HasPrefix(r.Path, "/v1/") || strings.HasSuffix(r.Path, "z") {
			served = append(served, r.Method+" "+r.Path)
		}
	}
	for _, r := range routes() {
		documented = append(documented, r.method+" "+pathParameter.ReplaceAllString(r.path, ":$1"))
	}
	assert.ElementsMatch(t, served, documented)
}

func TestReferenceNeedsNoInternet(t *testing.T) {
	t.Parallel()
	anyone := apitest.Start(t).As(t, "")
	document, err := openapi3.NewLoader().LoadFromData([]byte(anyone.Get("/openapi.json").Is(200).Body))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	assert.Regexp(t, `^3\.`, document.OpenAPI)

	page := anyone.Get("/docs").Is(200).Body
	assert.NotContains(t, page, "//")
	assets := regexp.MustCompile(`"(/[^"]+)"`).FindAllStringSubmatch(page, -1)
	require.Len(t, assets, 3)
	for _, asset := range assets {
		anyone.Get(asset[1]).Is(200)
	}
}

func TestEachCredentialHasItsPlace(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	team := api.SignUp(t)
	key := team.KeyOn(noLimitPlan)
	token := team.Post("/v1/tokens", `{"name": "ci", "access": "write"}`).Text("secret")
	wrong := map[string][]string{
		"APIKey":     {"", team.Token, token, "hgk_" + strings.Repeat("0", 48)},
		"Management": {"", key.Token, "hgm_" + strings.Repeat("0", 48), team.Token + "x"},
	}
	for _, r := range routes() {
		for scheme, tokens := range wrong {
			for i := 0; r.takes(scheme) && i < len(tokens); i++ {
				api.As(t, tokens[i]).Do(r.method, r.with("1"), `{}`).Fails(401)
			}
		}
	}
}

var onlyReads = regexp.MustCompile(`/(simulate|preview|inspect|find|compare)$`)

func TestReadOnlyTokenChangesNothing(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	reader := api.As(t, api.SignUp(t).Post("/v1/tokens", `{"name": "r", "access": "read"}`).Text("secret"))
	for _, r := range routes() {
		if r.takes("Management") && r.method != http.MethodGet && !onlyReads.MatchString(r.path) {
			reader.Do(r.method, r.with("1"), `{}`).Fails(403)
		}
	}
}

// conform, in apitest, fails any request that is answered with a 500.
func TestNoInputCausesAServerError(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(noLimitPlan)
		for _, r := range routes() {
			caller := team.Caller
			if r.takes("APIKey") {
				caller = key.Caller
			} else if r.takes("Operator") {
				caller = api.As(t, operatorToken)
			}
			for _, value := range []string{"%00", "%FF", "%27%22%3F", strings.Repeat("9", 300)} {
				if r.with(value) != r.path {
					assert.Less(t, caller.Do(r.method, r.with(value), `{}`).Status, 500)
				}
			}
			for _, body := range oddBodies(r) {
				assert.Less(t, caller.Do(r.method, r.with(key.ID), body).Status, 500)
			}
		}
	}, apitest.Setting(func(s *node.Settings) { s.OperatorToken = operatorToken }))
}

// oddBodies gives each field of a route's body a value of every type.
func oddBodies(r route) []string {
	if r.RequestBody == nil {
		return nil
	}
	bodies := []string{``, `null`, `[]`, `"x"`, `{"a`, "\xff\xfe", strings.Repeat("[", 12_000)}
	for field := range r.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties {
		for _, value := range []string{`null`, `"\u0000"`, `-1e400`, `[null]`, `{"": null}`} {
			bodies = append(bodies, `{"`+field+`": `+value+`}`)
		}
	}
	return bodies
}
