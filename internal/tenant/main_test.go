package tenant_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	password    = apitest.Password
	byPassword  = `{"password": "` + password + `"}`
	newPassword = `{"current_password": "` + password + `", "new_password": "a second password"}`
)

// object writes names and values, given in turn, as JSON.
func object(fields ...string) string {
	var members []string
	for i := 0; i < len(fields); i += 2 {
		members = append(members, fmt.Sprintf("%q: %q", fields[i], fields[i+1]))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// signIn posts to a route that answers with a token, and returns the caller who has it.
func signIn(c *apitest.Caller, path, body string) *apitest.Caller {
	c.T.Helper()
	answer := c.Post(path, body)
	require.NotEmpty(c.T, answer.Text("token"), "%s", answer)
	return c.API.As(c.T, answer.Text("token"))
}

func tenantOf(c *apitest.Caller) string { return c.Get("/v1/me").Is(200).Text("tenant.id") }

func memberPath(c *apitest.Caller) string {
	return "/v1/members/" + c.Get("/v1/me").Is(200).Text("member_id")
}

func invite(owner *apitest.Caller, role, email string) (secret string) {
	return owner.Post("/v1/invitations", object("role", role, "email", email)).Is(201).Text("secret")
}

func resetSecret(t *testing.T, api *apitest.API, email string) string {
	link, err := node.ResetLink(t.Context(), api.Config.Settings, email)
	require.NoError(t, err)
	_, secret, _ := strings.Cut(link, "#")
	return secret
}
