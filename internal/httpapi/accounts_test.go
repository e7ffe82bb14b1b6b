package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func login(email, password string) string {
	return fmt.Sprintf(`{"email": %q, "password": %q}`, email, password)
}

func TestSignUpAndLogIn(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		anyone := api.As(t, "")
		anyone.Post("/v1/signup", `{"email": " Owner@Example.COM ", "password": "caf\u00e9 au lait", "tenant": " Acme "}`).Is(201)
		anyone.Post("/v1/signup", `{"email": "owner@example.com", "password": "another one", "tenant": "B"}`).Fails(409, "email")
		anyone.Post("/v1/login", login("owner@example.com", "wrong password")).Fails(401, "email or the password")
		anyone.Post("/v1/login", login("nobody@example.com", "wrong password")).Fails(401, "email or the password")

		first := api.As(t, anyone.Post("/v1/login", login("OWNER@example.com\t", "cafe\u0301 au lait")).Is(200).Text("token"))
		second := api.As(t, anyone.Post("/v1/login", login("owner@example.com", "caf\u00e9 au lait")).Is(200).Text("token"))
		first.Get("/v1/me").Is(200).Has(`{"name": "owner@example.com", "role": "owner", "tenant.name": "Acme"}`)
		first.Post("/v1/logout", "").Is(204)
		first.Get("/v1/me").Fails(401, "log in again")
		second.Get("/v1/me").Is(200)
		clock.Advance(7*24*time.Hour + time.Second)
		second.Get("/v1/me").Fails(401)
	})
}

func TestSignInSurvivesARestartAndWorksOnOtherNodes(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		api.Restart(t)
		team.Get("/v1/me").Is(200)
		team.Via(apitest.Start(t)).Get("/v1/me").Fails(401)
		if api.Config.DatabaseURL != "" {
			team.Via(api.Another(t)).Get("/v1/me").Is(200)
		}
	})
}

func TestUnsignedTokenIsRefused(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	claims := jwt.MapClaims{}
	_, _, err := jwt.NewParser().ParseUnverified(team.Token, claims)
	require.NoError(t, err)
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
	require.NoError(t, err)
	team.API.As(t, unsigned).Get("/v1/me").Fails(401)
}

func TestOnlyWrongPasswordsAreThrottled(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team, anyone := api.SignUp(t), api.As(t, "")
		for range 11 {
			anyone.Post("/v1/login", login(team.Email, apitest.Password)).Is(200)
		}
		guessed := together(20, func(caller int) int {
			// A forwarded address counts for nothing unless it comes through a trusted proxy.
			answer := anyone.Do("POST", "/v1/login", login(team.Email, "a wrong guess"), "X-Forwarded-For", fmt.Sprintf("203.0.113.%d", caller))
			if answer.Status == 401 {
				return 1
			}
			return 0
		})
		assert.Equal(t, 10, guessed)
		refusal := anyone.Post("/v1/login", login(team.Email, apitest.Password)).Fails(429)
		assert.Equal(t, "90", refusal.Header.Get("Retry-After"))
		clock.Advance(90 * time.Second)
		anyone.Post("/v1/login", login(team.Email, apitest.Password)).Is(200)
	})
}

func TestTrustedProxyTellsCallersApart(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.TrustedProxies = []string{"127.0.0.1"} }))
	team := api.SignUp(t)
	from := func(address, password string) *apitest.Response {
		return api.As(t, "").Do("POST", "/v1/login", login(team.Email, password), "X-Forwarded-For", address)
	}
	for range 10 {
		from("203.0.113.1", "a wrong guess").Fails(401)
	}
	from("203.0.113.1", apitest.Password).Fails(429)
	from("203.0.113.2", apitest.Password).Is(200)
}

func TestClosedSignUpAdmitsOneTenant(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		admitted := together(4, func(caller int) int {
			answer := api.As(t, "").Post("/v1/signup", fmt.Sprintf(`{"email": "%d@example.com", "password": "long enough", "tenant": "T"}`, caller))
			if answer.Status == 201 {
				return 1
			}
			answer.Fails(403, "HEADGATE_SIGNUP")
			return 0
		})
		assert.Equal(t, 1, admitted)
	}, apitest.Setting(func(s *node.Settings) { s.Signup = "closed" }))
}

func TestManagementTokens(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		issued := team.Post("/v1/tokens", `{"name": "ci", "access": "write"}`).Is(201)
		writer := api.As(t, issued.Text("secret"))
		reader := api.As(t, team.Post("/v1/tokens", `{"name": "dashboard", "access": "read"}`).Is(201).Text("secret"))

		writer.Put("/v1/plans/p", tenAnHour).Is(201).Has(`{"author": "token:ci"}`)
		writer.Post("/v1/tokens", `{"name": "more", "access": "write"}`).Fails(403, "owner")
		reader.Get("/v1/plans/p").Is(200)
		reader.Put("/v1/plans/p", noLimitPlan).Fails(403, "read-only")

		list := team.Get("/v1/tokens").Has(`{"items.#.name": ["dashboard", "ci"]}`)
		assert.True(t, list.At("items.1.last_used_at").Exists())
		assert.NotContains(t, list.Body, writer.Token)
		team.Delete("/v1/tokens/" + issued.Text("id")).Is(204)
		writer.Get("/v1/plans").Fails(401, "revoked")
	})
}
