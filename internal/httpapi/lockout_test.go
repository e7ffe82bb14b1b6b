package httpapi_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestAResetLiftsALockOutThatSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	clock.Set(time.Now())
	api := apitest.Start(t, clock.Drive)
	email, anyone := api.SignUp(t).Email, api.As(t, "")
	logIn := func(password string) *apitest.Response {
		return anyone.Post("/v1/login", `{"email": "`+email+`", "password": "`+password+`"}`)
	}
	for range 10 {
		logIn("a wrong guess").Is(401)
	}
	logIn(apitest.Password).Fails(429, "try again in 1m30s")

	settings := api.Config.Settings
	settings.Listen = "127.0.0.1:8080"
	link, err := node.ResetLink(t.Context(), settings, email)
	require.NoError(t, err)
	secret, isOfServer := strings.CutPrefix(link, api.URL+"/reset#")
	require.True(t, isOfServer, link)
	anyone.Post("/v1/password/reset", `{"secret": "`+secret+`", "password": "a new password"}`).Is(200)
	logIn("a new password").Is(200)

	settings.DataDir = t.TempDir()
	_, err = node.ResetLink(t.Context(), settings, email)
	assert.ErrorContains(t, err, "there is no Headgate database in "+settings.DataDir)
}

func TestTheCookieIsSecureBehindAnHTTPSProxy(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	target, err := url.Parse(api.URL)
	require.NoError(t, err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()
	browser := proxy.Client()
	browser.Jar, err = cookiejar.New(nil)
	require.NoError(t, err)
	post := func(path, body string) (int, []*http.Cookie) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, proxy.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Origin", proxy.URL)
		answer, err := browser.Do(request)
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode, answer.Cookies()
	}
	_, cookies := post("/v1/login?cookie=true", `{"email": "`+api.SignUp(t).Email+`", "password": "`+apitest.Password+`"}`)
	require.Len(t, cookies, 1)
	assert.True(t, cookies[0].Secure)
	status, _ := post("/v1/tokens", `{"name": "t", "access": "read"}`)
	assert.Equal(t, http.StatusCreated, status)
}
