package httpapi_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
	"github.com/headgate-quota/headgate/internal/node"
)

func joining(secret, email string) string {
	return fmt.Sprintf(`{"secret": %q, "email": %q, "password": %q}`, secret, email, apitest.Password)
}

// addMember returns the new member and the path of their row.
func addMember(team *apitest.Team, role, email string) (*apitest.Caller, string) {
	secret := team.Post("/v1/invitations", `{"role": "`+role+`"}`).Is(201).Text("secret")
	member := team.API.As(team.T, team.API.As(team.T, "").Post("/v1/join", joining(secret, email)).Is(201).Text("token"))
	return member, "/v1/members/" + member.Get("/v1/me").Text("member_id")
}

func TestInvitations(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team, anyone := api.SignUp(t), api.As(t, "")
		invite := func(body string) *apitest.Response { return team.Post("/v1/invitations", body).Is(201) }
		named, brief, withdrawn := invite(`{"role": "editor", "email": " New@Example.com"}`), invite(`{"role": "viewer", "expires_in": "1h"}`), invite(`{"role": "owner"}`)
		assert.True(t, strings.HasSuffix(named.Text("url"), "/join#"+named.Text("secret")))
		anyone.Post("/v1/join/preview", `{"secret": "`+named.Text("secret")+`"}`).Has(`{"tenant": "Test", "role": "editor", "email": "new@example.com"}`)

		anyone.Post("/v1/join", joining(named.Text("secret"), "other@example.com")).Fails(400, "new@example.com")
		api.As(t, anyone.Post("/v1/join", joining(named.Text("secret"), "")).Is(201).Text("token")).Get("/v1/me").Has(`{"role": "editor", "name": "new@example.com"}`)
		anyone.Post("/v1/join", joining(named.Text("secret"), "")).Fails(404, "used")

		anyone.Post("/v1/join", joining(brief.Text("secret"), team.Email)).Fails(409, "already has an account")
		team.Delete("/v1/invitations/" + withdrawn.Text("id")).Is(204)
		team.Get("/v1/invitations").Has(`{"items.#.role": ["viewer"], "items.0.secret": null}`)
		clock.Advance(time.Hour)
		for _, ended := range []*apitest.Response{brief, withdrawn} {
			anyone.Post("/v1/join", joining(ended.Text("secret"), "late@example.com")).Fails(404)
		}
		team.Post("/v1/invitations", `{"role": "admin"}`).Fails(400, "role")
	})
}

func TestRoles(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		self := "/v1/members/" + team.Get("/v1/me").Text("member_id")
		member, path := addMember(team, "viewer", "member@example.com")
		member.Put("/v1/plans/p", noLimitPlan).Fails(403, "editor")
		team.Patch(path, `{"role": "editor"}`).Has(`{"role": "editor"}`)
		member.Put("/v1/plans/p", noLimitPlan).Is(201)
		member.Patch(path, `{"role": "owner"}`).Fails(403, "owner")
		member.Post("/v1/invitations", `{"role": "owner"}`).Fails(403)
		member.Delete(self).Fails(403)
		team.Delete(self).Fails(409, "last owner")
		team.Patch(self, `{"role": "viewer"}`).Fails(409, "last owner")

		team.Patch(path, `{"role": "owner"}`).Is(200)
		wayBack := member.Post("/v1/invitations", `{"role": "owner"}`).Text("secret")
		team.Delete(path).Is(204)
		member.Get("/v1/me").Fails(401)
		api.As(t, "").Post("/v1/join", joining(wayBack, "member@example.com")).Fails(404)

		other, otherPath := addMember(team, "owner", "other@example.com")
		left := together(2, func(caller int) int {
			return map[int]int{204: 1}[[]*apitest.Caller{team.Caller, other}[caller].Delete([]string{self, otherPath}[caller]).Status]
		})
		assert.Equal(t, 1, left, "two owners who leave at once")
	})
}

func TestPasswordChangeAndReset(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team, anyone := api.SignUp(t), api.As(t, "")
		forgot := `{"email": "` + team.Email + `"}`
		anyone.Post("/v1/password/forgot", forgot).Fails(409, "reset-password")
		team.Post("/v1/password", `{"current_password": "not the one", "new_password": "a second password"}`).Fails(400, "current_password")
		changed := api.As(t, team.Post("/v1/password", `{"current_password": "`+apitest.Password+`", "new_password": "a second password"}`).Is(200).Text("token"))
		team.Get("/v1/me").Fails(401)
		changed.Get("/v1/me").Is(200)

		inbox := mailtest.Start(t)
		api.Config.SMTPURL, api.Config.SMTPFrom = inbox.URL, "headgate@example.com"
		api.Restart(t)
		mailed := func(count int) string {
			anyone.Post("/v1/password/forgot", forgot).Is(204)
			apitest.Eventually(t, "the mail arrives", func() bool { return len(inbox.Messages()) == count })
			return fmt.Sprintf(`{"secret": %q, "password": "a third password"}`, regexp.MustCompile(`hgr_\w+`).FindString(inbox.Messages()[count-1].Text))
		}
		anyone.Post("/v1/password/forgot", `{"email": "nobody@example.com"}`).Is(204)
		stale := mailed(1)
		clock.Advance(time.Hour)
		anyone.Post("/v1/password/reset", stale).Fails(404, "expired")
		fresh := mailed(2)
		anyone.Post("/v1/password/reset", fresh).Is(200)
		anyone.Post("/v1/password/reset", fresh).Fails(404)
		changed.Get("/v1/me").Fails(401)
		anyone.Post("/v1/login", login(team.Email, "a third password")).Is(200)
	})
}

func TestCookieWorksOnlyFromOurOwnPages(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	browser, credentials := api.As(t, ""), login(api.SignUp(t).Email, apitest.Password)
	browser.Do("POST", "/v1/login?cookie=true", credentials, "Sec-Fetch-Site", "cross-site").Fails(403, "origin")
	assert.Empty(t, browser.Post("/v1/login", credentials).Header.Get("Set-Cookie"))

	answer := browser.Do("POST", "/v1/login?cookie=true", credentials, "Sec-Fetch-Site", "same-origin", "Origin", "https://limits.example.com").Has(`{"token": null}`)
	cookie, err := http.ParseSetCookie(answer.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteStrictMode, "%v", cookie)

	send := func(request, body string, headers ...string) *apitest.Response {
		method, path, _ := strings.Cut(request, " ")
		return browser.Do(method, path, body, append(headers, "Cookie", cookie.Name+"="+cookie.Value)...)
	}
	send("PUT /v1/plans/p", noLimitPlan, "Sec-Fetch-Site", "same-site").Fails(403, "origin")
	send("PUT /v1/plans/p", noLimitPlan, "Origin", "http://elsewhere.example.com").Fails(403, "origin")
	send("PUT /v1/plans/p", noLimitPlan, "Sec-Fetch-Site", "same-origin").Is(201)
	send("POST /v1/check", `{}`).Fails(401)
	assert.Contains(t, send("POST /v1/logout", ``).Is(204).Header.Get("Set-Cookie"), "Max-Age=0")
	send("GET /v1/me", ``).Fails(401)
}

// tablesWithRowsOf searches every table that has a tenant_id.
func tablesWithRowsOf(t *testing.T, api *apitest.API, tenantID string) (found []string) {
	require.NoError(t, api.Database(t).Read(t.Context(), func(db *gorm.DB) error {
		tables, err := db.Migrator().GetTables()
		for _, table := range tables {
			var rows int64
			if db.Table(table).Where("tenant_id = ?", tenantID).Count(&rows); rows > 0 {
				found = append(found, table)
			}
		}
		return err
	}))
	return found
}

func TestDeletingATenantLeavesNothing(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		id := team.Get("/v1/me").Text("tenant.id")
		key, _ := belongings(team)
		require.Greater(t, len(tablesWithRowsOf(t, api, id)), 12)
		api.As(t, "").Get("/v1/server").Has(`{"signup_open": false, "mail": false}`)

		team.Post("/v1/tenant/delete", `{"password": "not the one"}`).Fails(400, "password")
		key.Check(`{}`).Is(200)
		team.Post("/v1/tenant/delete", `{"password": "`+apitest.Password+`"}`).Is(204)
		key.Check(`{}`).Fails(401)
		team.Get("/v1/me").Fails(401)
		api.Restart(t)
		assert.Equal(t, []string{"catalog_changes"}, tablesWithRowsOf(t, api, id), "which tells other nodes to forget the keys")
		api.SignUp(t)
	}, apitest.Setting(func(s *node.Settings) { s.Signup = "closed" }))
}
