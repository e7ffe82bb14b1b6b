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

// renewSignIn serves a route that answers a sign-in with another, in the form that the request came with.
func renewSignIn[B any](a *api, c *gin.Context, status int, renew func(body B) (tenant.SignIn, error)) error {
	var body B
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	signIn, err := renew(body)
	return a.answerSignIn(c, status, signIn, usesCookie(c), err)
}

func (a *api) answerSignIn(c *gin.Context, status int, signIn tenant.SignIn, asCookie bool, err error) error {
	c.Header("Cache-Control", "no-store")
	if err == nil && asCookie {
		a.keepSignIn(c, signIn)
		signIn.Token = ""
	}
	return answer(c, status, signIn, err)
}

// signedOut answers a request that has ended its own sign-in.
func (a *api) signedOut(c *gin.Context, err error) error {
	if err == nil && usesCookie(c) {
		setSignInCookie(c, "", -1)
	}
	return noContent(c, err)
}

// leftTeam answers a request that has ended its caller's membership. A browser moves on to another of their teams.
func (a *api) leftTeam(c *gin.Context, err error) error {
	if err == nil && usesCookie(c) {
		token, _ := c.Cookie(cookieName)
		if signIn, err := a.Tenants.Switch(c.Request.Context(), token, tenant.Choice{}); err == nil {
			a.keepSignIn(c, signIn)
			return noContent(c, nil)
		}
	}
	return a.signedOut(c, err)
}

func (a *api) keepSignIn(c *gin.Context, signIn tenant.SignIn) {
	setSignInCookie(c, signIn.Token, int(signIn.ExpiresAt.Sub(a.Now()).Seconds()))
}

func setSignInCookie(c *gin.Context, value string, maxAge int) {
	setCookie(c, &http.Cookie{Name: cookieName, Value: value, Path: "/v1", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode})
}

func setCookie(c *gin.Context, cookie *http.Cookie) {
	cookie.Secure = overHTTPS(c)
	http.SetCookie(c.Writer, cookie)
}

// overHTTPSKey is true in the context of a request that is known in some other way to have come over HTTPS.
type overHTTPSKey struct{}

// overHTTPS allows for TLS that ends at a proxy: the browser or the proxy says how the request came.
func overHTTPS(c *gin.Context) bool {
	return c.Request.TLS != nil || strings.HasPrefix(c.GetHeader("Origin"), "https:") || c.GetHeader("X-Forwarded-Proto") == "https" ||
		c.GetBool(overHTTPSKey{})
}
