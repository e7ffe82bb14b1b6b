package tenant_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const (
	toLogIn     = `{}`
	toStartTeam = `{"tenant": "Acme"}`
)

var (
	ana            = verifiedUser("ana@example.com")
	onlyExampleCom = apitest.Setting(func(s *node.Settings) { s.OIDCAllowedDomains = []string{" @Example.com"} })
)

func TestAnAccountIsTheIssuerAndTheSubject(t *testing.T) {
	onBothWithProvider(t, func(t *testing.T, r *rig) {
		assert.Equal(t, "/login", r.visit(ana, toLogIn).fails("ana@example.com, who is in no team"))
		owner := r.visit(ana, toStartTeam).succeeds()
		owner.Get("/v1/me").Has(`{"name": "ana@example.com", "role": "owner", "tenant.name": "Acme"}`)
		owner.Get("/v1/me/account").Has(`{"has_password": false, "linked": true}`)

		renamed := user{subject: ana.subject, idToken: address("ana.new@example.com", true)}
		assert.Equal(t, memberPath(owner), memberPath(r.visit(renamed, toLogIn).succeeds()))
		r.visit(user{subject: "her successor", idToken: ana.idToken}, toLogIn).fails("in no team")
		r.visit(user{subject: "nameless"}, toStartTeam).fails("no e-mail address")

		anyone := r.api.As(t, "")
		anyone.Post("/v1/signup", object("email", "ana@example.com", "password", password, "tenant", "T")).Fails(409, "single sign-on")
		anyone.Post("/v1/login", object("email", "ana@example.com", "password", password)).Fails(401)
		owner.Post("/v1/password", newPassword).Fails(409, "no password")
		_, err := node.ResetLink(t.Context(), r.api.Config.Settings, "ana@example.com")
		require.ErrorContains(t, err, "no member")

		second := newRig(t).provider
		r.api.Config.OIDCIssuer, r.api.Config.OIDCClientID, r.api.Config.OIDCClientSecret = second.Issuer(), second.ClientID, second.ClientSecret
		r.api.Restart(t)
		r.provider = second
		r.visit(ana, toLogIn).fails("in no team")

		owner.Post("/v1/tenant/delete", byPassword).Fails(400, `name must be "Acme"`)
		owner.Post("/v1/tenant/delete", `{"name": "Acme "}`).Is(204)
	})
}

func TestRegisteringSomeonesAddressGainsNothing(t *testing.T) {
	onBothWithProvider(t, func(t *testing.T, r *rig) {
		stranger := r.api.SignUp(t)
		victim := verifiedUser(stranger.Email)
		r.visit(victim, toLogIn).fails("link single sign-on")
		own := r.visit(victim, toStartTeam).succeeds()
		invited := r.visit(victim, object("secret", invite(r.api.SignUp(t).Caller, "editor", stranger.Email))).succeeds()
		invited.Get("/v1/me/tenants").Has(`{"items.#.role": ["owner", "editor"]}`)

		stranger.Get("/v1/me/tenants").Has(`{"items.#": 1}`)
		stranger.Post("/v1/me/switch", object("tenant_id", tenantOf(own))).Fails(403)
		stranger.Post("/v1/password", newPassword).Is(200)
		assert.Equal(t, tenantOf(own), tenantOf(r.visit(victim, toLogIn).succeeds()))
		own.Get("/v1/me").Is(200)
	})
}

func TestAPasswordAccountIsLinkedByProofOfItsPassword(t *testing.T) {
	onBothWithProvider(t, func(t *testing.T, r *rig) {
		account, other := r.api.SignUp(t), r.api.SignUp(t)
		account.Post("/v1/me/link", `{"password": "not the one"}`).Fails(400, "password is wrong")
		r.link(account.Caller, ana).succeeds()
		linked := r.visit(ana, toLogIn).succeeds()
		assert.Equal(t, memberPath(account.Caller), memberPath(linked))
		linked.Get("/v1/me/account").Has(`{"has_password": true, "linked": true, "provider_email": "ana@example.com"}`)
		linked.Post("/v1/tenant/delete", `{"name": "Test"}`).Fails(400, "password is required")
		assert.Equal(t, "/settings/account", r.link(other.Caller, ana).fails("already opens another account"))

		signIn(account.Caller, "/v1/me/unlink", byPassword).Get("/v1/audit").Has(`{"items.#.action": ["provider.unlinked", "provider.linked"]}`)
		linked.Get("/v1/me").Fails(401)
		r.visit(ana, toLogIn).fails("in no team")
	})
}

func TestAResetRemovesAnEarlierLink(t *testing.T) {
	onBothWithProvider(t, func(t *testing.T, r *rig) {
		stranger, anyone, theirs := r.api.SignUp(t), r.api.As(t, ""), verifiedUser("stranger@example.com")
		unfinished := r.link(stranger.Caller, theirs)
		linked := r.link(stranger.Caller, theirs).succeeds()

		rightful := signIn(anyone, "/v1/password/reset", object("secret", resetSecret(t, r.api, stranger.Email), "password", "a second password"))
		linked.Get("/v1/me").Fails(401)
		unfinished.fails("has ended")
		r.visit(theirs, toLogIn).fails("in no team")
		rightful.Get("/v1/me/account").Has(`{"linked": false}`)
	})
}

func TestOnlyTrueVerifiesAnAddress(t *testing.T) {
	t.Parallel()
	strict, open := newRig(t, onlyExampleCom), newRig(t)
	secret := invite(open.api.SignUp(t).Caller, "viewer", "ana@example.com")
	for _, verified := range []any{false, "false", nil, "", 1} {
		who := user{subject: "1", idToken: address("ana@example.com", verified)}
		strict.visit(who, toStartTeam).fails("has not verified ana@example.com")
		assert.Equal(t, "/join#"+secret, open.visit(who, object("secret", secret)).fails("has not verified"))
		open.visit(who, toStartTeam).succeeds().Post("/v1/me/join", object("secret", secret)).Fails(403, "has not verified")
	}
	strict.visit(user{subject: "1", userinfo: address("ana@example.com", "false")}, toStartTeam).fails("has not verified")
}

func TestTheStringTrueVerifiesAnAddress(t *testing.T) {
	t.Parallel()
	r := newRig(t, onlyExampleCom)
	r.visit(user{subject: "1", idToken: address("ana@example.com", "true")}, toStartTeam).succeeds()
	r.visit(user{subject: "2", userinfo: address("bo@example.com", "true")}, toStartTeam).succeeds().Get("/v1/me").Has(`{"name": "bo@example.com"}`)
}

func TestAnAddressCanBeVerifiedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	invitation := object("secret", invite(r.api.SignUp(t).Caller, "viewer", "ana@example.com"))
	as := func(email string, verified bool) user { return user{subject: "1", idToken: address(email, verified)} }
	r.visit(as("ana@example.com", false), toStartTeam).succeeds()
	r.visit(as("other@example.com", true), toLogIn).succeeds().Post("/v1/me/join", invitation).Fails(403, "has not verified")
	r.visit(as("ana@example.com", true), toLogIn).succeeds().Post("/v1/me/join", invitation).Is(201)
}

func TestAllowedDomainsAreExact(t *testing.T) {
	t.Parallel()
	r := newRig(t, onlyExampleCom)
	for _, email := range []string{"a@eu.example.com", "a@badexample.com", "a@example.com.test", "a@example.com@other.test", "example.com"} {
		r.visit(verifiedUser(email), toStartTeam).fails("does not admit the domain")
	}
	r.visit(user{subject: "1", idToken: address("Ana@EXAMPLE.com", true)}, toStartTeam).succeeds()
	r.visit(user{subject: "1", idToken: address("ana@other.test", true)}, toLogIn).fails("does not admit the domain")
	r.link(r.api.SignUp(t).Caller, verifiedUser("bo@other.test")).fails("does not admit the domain")
}

func TestAnAnswerCountsOnlyForItsOwnTrip(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	clock.Set(time.Now())
	r := newRig(t, clock.Drive)
	mine, theirs := r.visit(ana, toStartTeam), r.visit(ana, toStartTeam)
	(&trip{r, nil, theirs.callback}).fails("another tab or browser")
	(&trip{r, mine.cookies, theirs.callback}).fails("another tab or browser")
	r.api.As(t, mine.cookies[0].Value).Get("/v1/me").Fails(401)

	// With the right state, another trip's code still lacks its PKCE verifier.
	mixed := *theirs.callback
	mixed.RawQuery = "state=" + mine.callback.Query().Get("state") + "&code=" + theirs.callback.Query().Get("code")
	(&trip{r, mine.cookies, &mixed}).fails("did not confirm")
	mine.succeeds()
	mine.fails("did not confirm")

	for claim, value := range map[string]any{"nonce": "another", "aud": "another", "iss": "another", "exp": 1, "sub": ""} {
		r.visit(user{subject: ana.subject, idToken: map[string]any{claim: value}}, toLogIn).fails("did not confirm")
	}
	slow := r.visit(ana, toLogIn)
	clock.Advance(16 * time.Minute)
	slow.fails("took too long")
}

func TestATripEndsOnThisServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	anyone := r.api.As(t, "")
	for _, next := range []string{"//other.test", `/\other.test`, "/\t/other.test", "https://other.test", "other.test", "/" + strings.Repeat("a", 3000)} {
		anyone.Post("/v1/oidc/start", object("next", next)).Fails(400, "next")
	}
	anyone.Do("POST", "/v1/oidc/start", toLogIn, "Sec-Fetch-Site", "cross-site").Fails(403, "origin")
	assert.Equal(t, "/login?next=%2Fkeys", r.visit(ana, object("next", "/keys")).fails("in no team"))
	page, _ := r.visit(ana, object("tenant", "Acme", "next", "/keys?search=a%20b")).back()
	assert.Equal(t, "/keys?search=a%20b", page)
}

func TestAnotherNodeFinishesATrip(t *testing.T) {
	t.Parallel()
	r := newRig(t, apitest.Shared, apitest.Setting(func(s *node.Settings) { s.PublicURL = "https://limits.example.com/" }))
	trip := r.visit(ana, toStartTeam)
	require.True(t, strings.HasPrefix(trip.callback.String(), "https://limits.example.com/v1/oidc/callback?"), trip.callback)
	trip.callback.Scheme, trip.callback.Host = "http", r.api.Another(t).Node.Address()
	for _, cookie := range r.get(trip.callback, trip.cookies).Cookies() { //nolint:bodyclose // get has closed it
		assert.True(t, cookie.Secure && cookie.HttpOnly, cookie.Name)
	}
	r.api.Config.PublicURL = ""
	r.api.Restart(t)
	r.visit(ana, toLogIn).succeeds()
}

func TestWithoutPasswordsOnlyTheProviderAdmits(t *testing.T) {
	t.Parallel()
	r := newRig(t, apitest.Setting(func(s *node.Settings) { s.Signup = "closed" }))
	owner, anyone := r.api.SignUp(t), r.api.As(t, "")
	secret, reset := invite(owner.Caller, "editor", ""), resetSecret(t, r.api, owner.Email)
	r.api.Config.Passwords = "off"
	r.api.Restart(t)
	for path, body := range map[string]string{
		"/v1/signup":          object("email", "new@example.com", "password", password, "tenant", "T"),
		"/v1/login":           object("email", owner.Email, "password", password),
		"/v1/join":            object("secret", secret, "email", "new@example.com", "password", password),
		"/v1/password/forgot": object("email", owner.Email),
		"/v1/password/reset":  object("secret", reset, "password", password),
		"/v1/password":        newPassword,
		"/v1/me/unlink":       byPassword,
	} {
		owner.Post(path, body).Fails(403, "HEADGATE_PASSWORDS")
	}
	anyone.Get("/v1/server").Has(`{"oidc": true, "passwords": false}`)
	anyone.Post("/v1/oidc/start", toStartTeam).Fails(403, "HEADGATE_SIGNUP")
	r.visit(ana, object("secret", secret)).succeeds().Get("/v1/me").Has(`{"role": "editor"}`)

	r.link(owner.Caller, verifiedUser("bo@example.com")).succeeds().Post("/v1/tenant/delete", `{"name": "Test"}`).Is(204)
	first, second := r.visit(ana, toStartTeam), r.visit(ana, toStartTeam)
	first.succeeds()
	assert.Equal(t, "/signup", second.fails("HEADGATE_SIGNUP"))
}

func TestAProviderThatFailsIsAskedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, apitest.Setting(func(s *node.Settings) { s.OIDCIssuer += "/" }))
	r.provider.QueueError(&mockoidc.ServerError{Code: http.StatusBadGateway, Error: "down"})
	r.api.As(t, "").Post("/v1/oidc/start", toLogIn).Fails(503, "provider did not answer")
	r.visit(ana, toStartTeam).succeeds()

	r.api.Config.OIDCClientSecret = "a mistyped secret"
	r.api.Restart(t)
	r.visit(ana, toLogIn).fails("did not confirm")
	assert.Contains(t, r.api.Log.String(), "401 invalid_client")
	assert.NotContains(t, r.api.Log.String(), "mistyped")
}

func TestAFrozenProviderStopsNoStartAndNoCheck(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	frozen := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked <- struct{}{}
		<-request.Context().Done()
	}))
	t.Cleanup(frozen.Close)
	api := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.OIDCIssuer, s.OIDCClientID, s.OIDCClientSecret = frozen.URL, "id", "secret" }))
	key := api.SignUp(t).KeyOn(`{"rules": []}`)
	require.Empty(t, asked)

	answered := make(chan *apitest.Response, 1)
	go func() { answered <- api.As(t, "").Post("/v1/oidc/start", toLogIn) }()
	<-asked
	key.Check(`{}`).Is(200)
	(<-answered).Fails(503, "provider did not answer")
}

func TestWrongSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	const issuer = "http://127.0.0.1:1"
	for complaint, settings := range map[string]node.SignInSettings{
		"HEADGATE_PASSWORDS: can be off only":      {Passwords: "off"},
		"HEADGATE_PASSWORDS: must be on or off":    {Passwords: "no"},
		"HEADGATE_OIDC_ISSUER: is required":        {Passwords: "on", OIDCAllowedDomains: []string{"example.com"}},
		"HEADGATE_OIDC_ISSUER: must be a URL":      {Passwords: "on", OIDCIssuer: "accounts.example.com"},
		"HEADGATE_OIDC_CLIENT_ID: is required":     {Passwords: "on", OIDCIssuer: issuer},
		"HEADGATE_OIDC_CLIENT_SECRET: is required": {Passwords: "on", OIDCIssuer: issuer, OIDCClientID: "id"},
		`"*.example.com" is not a domain`:          {Passwords: "on", OIDCAllowedDomains: []string{"*.example.com"}},
	} {
		config := apitest.Configure(t)
		config.SignInSettings, config.Logger = settings, slog.New(slog.DiscardHandler)
		_, err := node.Start(t.Context(), config)
		assert.ErrorContains(t, err, complaint)
	}
}
