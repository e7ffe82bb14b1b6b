package tenant_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

// user is what the provider says of someone. A nil value is left out.
type user struct {
	subject           string
	idToken, userinfo map[string]any
}

func address(email string, verified any) map[string]any {
	claims := map[string]any{"email": email, "email_verified": verified}
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func verifiedUser(email string) user {
	return user{subject: "id of " + email, idToken: address(email, true)}
}

func (u user) ID() string { return u.subject }

func (u user) Userinfo([]string) ([]byte, error) {
	info := map[string]any{"sub": u.subject}
	maps.Copy(info, u.userinfo)
	return json.Marshal(info)
}

func (u user) Claims(_ []string, standard *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := jwt.MapClaims{"iss": standard.Issuer, "sub": u.subject, "aud": standard.Audience, "exp": standard.ExpiresAt, "nonce": standard.Nonce}
	maps.Copy(claims, u.idToken)
	return claims, nil
}

// rig is a node and its provider.
type rig struct {
	t        *testing.T
	api      *apitest.API
	provider *mockoidc.MockOIDC
}

func newRig(t *testing.T, options ...apitest.Option) *rig {
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Server.Close() })
	connected := apitest.Setting(func(s *node.Settings) {
		s.OIDCIssuer, s.OIDCClientID, s.OIDCClientSecret = provider.Issuer(), provider.ClientID, provider.ClientSecret
	})
	return &rig{t, apitest.Start(t, append([]apitest.Option{connected}, options...)...), provider}
}

func onBothWithProvider(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, backend := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, backend))
		})
	}
}

// trip is a browser that the provider is about to send back.
type trip struct {
	*rig
	cookies  []*http.Cookie
	callback *url.URL
}

func (r *rig) get(target *url.URL, cookies []*http.Cookie) *http.Response {
	jar, err := cookiejar.New(nil)
	require.NoError(r.t, err)
	jar.SetCookies(target, cookies)
	browser := http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := browser.Get(target.String())
	require.NoError(r.t, err)
	require.NoError(r.t, answer.Body.Close())
	return answer
}

// follow signs someone in at the provider's page that an answer names.
func (r *rig) follow(start *apitest.Response, who user) *trip {
	page, err := url.Parse(start.Is(200).Text("url"))
	require.NoError(r.t, err)
	require.Equal(r.t, "S256", page.Query().Get("code_challenge_method"))
	r.provider.QueueUser(who)
	callback, err := r.get(page, nil).Location() //nolint:bodyclose // get has closed it
	require.NoError(r.t, err)
	return &trip{r, (&http.Response{Header: start.Header}).Cookies(), callback}
}

func (r *rig) visit(who user, request string) *trip {
	return r.follow(r.api.As(r.t, "").Post("/v1/oidc/start", request), who)
}

func (r *rig) link(account *apitest.Caller, who user) *trip {
	return r.follow(account.Post("/v1/me/link", byPassword), who)
}

// back returns the page that the browser ends on, and the cookies that it gets.
func (p *trip) back() (page string, cookies map[string]string) {
	answer, cookies := p.get(p.callback, p.cookies), map[string]string{} //nolint:bodyclose // get has closed it
	require.Equal(p.t, http.StatusSeeOther, answer.StatusCode)
	for _, cookie := range answer.Cookies() {
		cookies[cookie.Name], _ = url.QueryUnescape(cookie.Value)
	}
	return answer.Header.Get("Location"), cookies
}

func (p *trip) succeeds() *apitest.Caller {
	p.t.Helper()
	_, cookies := p.back()
	require.NotEmpty(p.t, cookies["headgate"], cookies["headgate_oidc_failure"])
	return p.api.As(p.t, cookies["headgate"])
}

func (p *trip) fails(reason string) (page string) {
	p.t.Helper()
	page, cookies := p.back()
	require.NotContains(p.t, cookies, "headgate")
	require.Contains(p.t, cookies["headgate_oidc_failure"], reason)
	require.True(p.t, strings.HasPrefix(page, "/"), page)
	return page
}
