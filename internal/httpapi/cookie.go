package httpapi

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// A browser holds its JWT in a cookie that scripts cannot read.
const cookieName = "headgate"

var crossOrigin = http.NewCrossOriginProtection()

// sameOrigin guards whatever uses or sets the cookie. SameSite alone would trust a sibling subdomain,
// or another port of this host.
func sameOrigin(c *gin.Context) error {
	if crossOrigin.Check(c.Request) != nil {
		return fault.New(fault.Forbidden, "a page from another origin may not use the sign-in cookie; send a bearer token")
	}
	return nil
}

// managementCredential is the bearer or, if the request has none, the cookie.
func managementCredential(c *gin.Context) (string, error) {
	if !usesCookie(c) {
		return bearer(c), nil
	}
	token, _ := c.Cookie(cookieName)
	return token, sameOrigin(c)
}

func usesCookie(c *gin.Context) bool {
	_, err := c.Request.Cookie(cookieName)
	return err == nil && bearer(c) == ""
}

// startSignIn serves a public route that signs someone in, with a token or, on request, the cookie.
func startSignIn[B any](a *api, c *gin.Context, status int, start func(body B) (tenant.SignIn, error)) error {
	q := readQuery(c)
	asCookie := q.flag("cookie")
	if err := q.done(); err != nil {
		return err
	}
	if err := sameOrigin(c); err != nil && asCookie {
		return err
	}
	var body B
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	signIn, err := start(body)
	return a.answerSignIn(c, status, signIn, asCookie, err)
}

func (a *api) answerSignIn(c *gin.Context, status int, signIn tenant.SignIn, asCookie bool, err error) error {
	c.Header("Cache-Control", "no-store")
	if err == nil && asCookie {
		a.setCookie(c, signIn.Token, int(signIn.ExpiresAt.Sub(a.Now()).Seconds()))
		signIn.Token = ""
	}
	return answer(c, status, signIn, err)
}

// signedOut answers a request that has ended its own sign-in.
func (a *api) signedOut(c *gin.Context, err error) error {
	if err == nil && usesCookie(c) {
		a.setCookie(c, "", -1)
	}
	return noContent(c, err)
}

func (a *api) setCookie(c *gin.Context, value string, maxAge int) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: cookieName, Value: value, Path: "/v1", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// If TLS ends at a proxy, the browser or the proxy says how it came.
		Secure: c.Request.TLS != nil || strings.HasPrefix(c.GetHeader("Origin"), "https:") || c.GetHeader("X-Forwarded-Proto") == "https",
	})
}
