package tenant_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/node"
)

// inTwoTeams is the owner of one team, signed in to it, and the same sign-in as an editor of another.
func inTwoTeams(t *testing.T, api *apitest.API) (home *apitest.Team, guest *apitest.Caller, host *apitest.Team) {
	home, host = api.SignUp(t), api.SignUp(t)
	return home, signIn(home.Caller, "/v1/me/join", object("secret", invite(host.Caller, "editor", home.Email))), host
}

func TestOnePersonHasARoleInEachTeam(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		home, guest, host := inTwoTeams(t, api)
		anyone, homeID, hostID := api.As(t, ""), tenantOf(home.Caller), tenantOf(host.Caller)
		guest.Get("/v1/me").Has(object("name", home.Email, "role", "editor", "tenant.id", hostID))
		guest.Get("/v1/me/tenants").Has(`{"items.#.role": ["owner", "editor"]}`).Has(object("items.0.id", homeID, "items.0.name", "Test"))
		guest.Post("/v1/invitations", `{"role": "owner"}`).Fails(403, "owner")
		guest.Do("GET", "/v1/plans", "", "X-Headgate-Tenant", homeID).Fails(401, "X-Headgate-Tenant")
		host.Get("/v1/members").Has(object("items.0.email", home.Email))
		host.Get("/v1/audit?search=joined").Has(object("items.0.actor", home.Email, "items.0.details.name", home.Email))

		assert.Equal(t, homeID, tenantOf(signIn(anyone, "/v1/login", object("email", home.Email, "password", password))))
		assert.Equal(t, hostID, tenantOf(signIn(anyone, "/v1/login", object("email", home.Email, "password", password, "tenant_id", hostID))))
		anyone.Post("/v1/login", object("email", host.Email, "password", password, "tenant_id", homeID)).Fails(403, "not a member")
		host.Post("/v1/me/switch", object("tenant_id", homeID)).Fails(403, "not a member")
		token := api.As(t, home.Post("/v1/tokens", `{"name": "ci", "access": "write"}`).Text("secret"))
		token.Post("/v1/me/switch", object("tenant_id", hostID)).Fails(403, "management token")
		token.Get("/v1/me/tenants").Fails(403, "management token")

		clock.Advance(24 * time.Hour)
		another := signIn(anyone, "/v1/login", object("email", home.Email, "password", password))
		home.Post("/v1/me/switch", object("tenant_id", hostID)).Has(`{"expires_at": "2026-12-08T00:00:00Z"}`)
		guest.Post("/v1/logout", "").Is(204)
		home.Get("/v1/me").Fails(401)
		home.Post("/v1/me/switch", `{}`).Fails(401)
		another.Get("/v1/me").Is(200)
	})
}

func TestJoiningWithAnAccountNeedsItsPassword(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		person, host, anyone := api.SignUp(t), api.SignUp(t), api.As(t, "")
		secret := invite(host.Caller, "viewer", person.Email)
		api.SignUp(t).Post("/v1/me/join", object("secret", secret)).Fails(403, "is for "+person.Email)
		for range 10 {
			anyone.Post("/v1/join", object("secret", secret, "password", "the inviter's choice")).Fails(409, "already has an account")
		}
		anyone.Post("/v1/login", object("email", person.Email, "password", password)).Fails(429)

		clock.Advance(15 * time.Minute)
		anyone.Post("/v1/login", object("email", person.Email, "password", "the inviter's choice")).Fails(401)
		signIn(anyone, "/v1/join", object("secret", secret, "password", password)).Get("/v1/me/tenants").Has(`{"items.#.role": ["owner", "viewer"]}`)
		person.Post("/v1/me/join", object("secret", invite(host.Caller, "owner", ""))).Fails(409, "in this team")
		host.Get("/v1/invitations").Has(`{"items.#": 1}`)
	})
}

func TestLosingOneTeamLeavesTheOthers(t *testing.T) {
	endings := map[string]func(guest, host *apitest.Caller) *apitest.Response{
		"removed": func(guest, host *apitest.Caller) *apitest.Response { return host.Delete(memberPath(guest)) },
		"deleted": func(_, host *apitest.Caller) *apitest.Response { return host.Post("/v1/tenant/delete", byPassword) },
	}
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		for name, end := range endings {
			host, anyone, email := api.SignUp(t), api.As(t, ""), name+"@example.com"
			guest := signIn(anyone, "/v1/join", object("secret", invite(host.Caller, "viewer", ""), "email", email, "password", password))
			own, reset := signIn(guest, "/v1/me/tenants", `{"name": " Own "}`), resetSecret(t, api, email)
			onlyThere := signIn(anyone, "/v1/login", object("email", email, "password", password))
			end(guest, host.Caller).Is(204)

			guest.Get("/v1/me").Fails(401)
			onlyThere.Get("/v1/plans").Fails(401)
			own.Get("/v1/me/tenants").Has(`{"items.#.name": ["Own"]}`)
			assert.Equal(t, tenantOf(own), tenantOf(signIn(onlyThere, "/v1/me/switch", `{}`)))
			assert.Equal(t, tenantOf(own), tenantOf(signIn(anyone, "/v1/login", object("email", email, "password", password))))

			signIn(anyone, "/v1/password/reset", object("secret", reset, "password", password)).Post("/v1/tenant/delete", byPassword).Is(204)
			assert.Zero(t, dbtest.Number(t, api.Database(t), "SELECT count(*) FROM people WHERE email = ?", email))
			anyone.Post("/v1/signup", object("email", email, "password", "a fresh start", "tenant", "T")).Is(201)
		}
	})
}

func TestAPasswordCoversAllTeams(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		home, guest, host := inTwoTeams(t, api)
		anyone, hostID, stale := api.As(t, ""), tenantOf(host.Caller), resetSecret(t, api, home.Email)
		guest = signIn(guest, "/v1/password", newPassword)
		assert.Equal(t, hostID, tenantOf(guest))
		home.Get("/v1/me").Fails(401)
		anyone.Post("/v1/password/reset", object("secret", stale, "password", "a third password")).Fails(404)
		anyone.Post("/v1/login", object("email", home.Email, "password", password)).Fails(401)

		again := signIn(anyone, "/v1/password/reset", object("secret", resetSecret(t, api, home.Email), "password", "a third password"))
		guest.Post("/v1/me/switch", `{}`).Fails(401)
		anyone.Post("/v1/login", object("email", home.Email, "password", "a second password", "tenant_id", hostID)).Fails(401)
		for _, reader := range []*apitest.Caller{again, host.Caller} {
			reader.Get("/v1/audit?search=password").Has(`{"items.#.action": ["password.reset", "password.changed"]}`)
		}
	})
}

func TestTeamsOfOnePersonAreLimited(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		person := api.SignUp(t)
		var starting sync.WaitGroup
		for range 4 {
			starting.Go(func() {
				for range 14 {
					assert.Contains(t, []int{201, 409}, person.Post("/v1/me/tenants", `{"name": "More"}`).Status)
				}
			})
		}
		starting.Wait()
		person.Get("/v1/me/tenants").Has(`{"items.#": 50}`)
		person.Post("/v1/me/join", object("secret", invite(api.SignUp(t).Caller, "viewer", ""))).Fails(409, "at most 50 teams")
	})
}

func TestClosedSignUpAllowsNoSecondTeam(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.Signup = "closed" }))
	person := api.SignUp(t)
	person.Post("/v1/me/tenants", `{"name": "More"}`).Fails(403, "HEADGATE_SIGNUP")
	person.Post("/v1/signup", object("email", person.Email, "password", password, "tenant", "T")).Fails(403, "HEADGATE_SIGNUP")
}

func TestATokenExpires(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		until := func(at string) *apitest.Response {
			return team.Post("/v1/tokens", object("name", "ci", "access", "read", "expires_at", at))
		}
		until("2026-12-01T00:00:00Z").Fails(400, "in the future").Has(`{"pointer": "/expires_at"}`)
		until("tomorrow").Fails(400, "expires_at")
		until("").Is(201).Has(`{"expires_at": null}`)
		token := api.As(t, until("2026-12-01T03:00:00+02:00").Is(201).Text("secret"))

		clock.Advance(59 * time.Minute)
		token.Get("/v1/plans").Is(200)
		clock.Advance(time.Minute)
		token.Get("/v1/plans").Fails(401, "expired at 2026-12-01T01:00:00Z")
		team.Get("/v1/tokens").Has(`{"items.0.expires_at": "2026-12-01T01:00:00Z", "items.0.last_used_at": "2026-12-01T00:59:00Z"}`)
	})
}
