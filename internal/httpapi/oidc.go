package httpapi

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/sso"
	"github.com/headgate-quota/headgate/internal/tenant"
)

const (
	// tripCookie ties the provider's answer to the browser that asked. It is Lax, since the answer comes from another site.
	tripCookie = "headgate_oidc"
	// failureCookie tells the UI why a sign-in failed. In the URL, anyone could make the login page say anything.
	failureCookie        = "headgate_oidc_failure"
	failureCookieSeconds = 60
)

// @Summary		Start a sign-in through the provider
// @Description	For browsers. Sets a cookie, and gives the page to go to. Fails with 404 if the server has no provider.
// @ID			startAtProvider
// @Tags		accounts
// @Param		request	body		tenant.TripRequest	true	"What to do afterwards"
// @Success		200		{object}	tenant.Departure
// @Failure		default	{object}	Problem
// @Router		/v1/oidc/start [post]
func (a *api) startAtProvider(c *gin.Context) error {
	return answerDeparture(c, func(request tenant.TripRequest, origin string) (tenant.Departure, error) {
		return a.Tenants.Depart(c.Request.Context(), request, origin, clientAddress(c))
	})
}

// @Summary		Start to link your account to the provider
// @Description	For browsers. Sets a cookie, and gives the page to go to.
// @ID			linkProvider
// @Tags		accounts
// @Security	Management
// @Param		proof	body		tenant.Proof	true	"Your password"
// @Success		200		{object}	tenant.Departure
// @Failure		default	{object}	Problem
// @Router		/v1/me/link [post]
func (a *api) linkProvider(c *gin.Context, who *tenant.Principal) error {
	return answerDeparture(c, func(proof tenant.Proof, origin string) (tenant.Departure, error) {
		return a.Tenants.DepartToLink(c.Request.Context(), who, proof, origin, clientAddress(c))
	})
}

func answerDeparture[B any](c *gin.Context, depart func(body B, origin string) (tenant.Departure, error)) error {
	if err := sameOrigin(c); err != nil {
		return err
	}
	var body B
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	// A forged Host gains nothing: a provider sends browsers only to addresses that are registered with it.
	origin := "http://" + c.Request.Host
	if overHTTPS(c) {
		origin = "https://" + c.Request.Host
	}
	departure, err := depart(body, origin)
	if err == nil {
		c.Header("Cache-Control", "no-store")
		setTripCookie(c, departure.Trip, int(tenant.TripLife.Seconds()))
	}
	return answer(c, http.StatusOK, departure, err)
}

func setTripCookie(c *gin.Context, value string, maxAge int) {
	setCookie(c, &http.Cookie{Name: tripCookie, Value: value, Path: tenant.CallbackPath, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

// @Summary		Finish a sign-in through the provider
// @Description	Register this as the redirect URI. It sets the sign-in cookie and leads to the UI, which also shows a failure.
// @ID			returnFromProvider
// @Tags		accounts
// @Param		state	query	string	false	"From the provider"
// @Param		code	query	string	false	"From the provider"
// @Param		error	query	string	false	"From the provider"
// @Success		303
// @Failure		default	{object}	Problem
// @Router		/v1/oidc/callback [get]
func (a *api) returnFromProvider(c *gin.Context) error {
	trip, _ := c.Cookie(tripCookie)
	reply := sso.Answer{State: c.Query("state"), Code: c.Query("code"), Error: c.Query("error")}
	arrival, err := a.Tenants.Arrive(c.Request.Context(), trip, reply, clientAddress(c))
	// This request has no Origin, but the provider was told where to send it.
	c.Set(overHTTPSKey{}, strings.HasPrefix(arrival.RedirectURL, "https:"))
	if !errors.Is(err, tenant.ErrOtherTrip) {
		setTripCookie(c, "", -1)
	}
	if err == nil {
		a.keepSignIn(c, arrival.SignIn)
	} else {
		problem, _ := a.problemOf(c, err)
		setCookie(c, &http.Cookie{Name: failureCookie, Value: url.QueryEscape(problem.Detail), Path: "/", MaxAge: failureCookieSeconds, SameSite: http.SameSiteLaxMode})
	}
	c.Header("Cache-Control", "no-store")
	c.Header("Location", arrival.Page)
	c.Status(http.StatusSeeOther)
	return nil
}

// @Summary		Unlink your account from the provider
// @Description	Ends all your sign-ins and starts a new one. The answer is a cookie if this request came with one.
// @ID			unlinkProvider
// @Tags		accounts
// @Security	Management
// @Param		proof	body		tenant.Proof	true	"Your password"
// @Success		200		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/me/unlink [post]
func (a *api) unlinkProvider(c *gin.Context, who *tenant.Principal) error {
	return renewSignIn(a, c, http.StatusOK, func(proof tenant.Proof) (tenant.SignIn, error) {
		return a.Tenants.Unlink(c.Request.Context(), who, proof, clientAddress(c))
	})
}

// @Summary		Say how you can sign in
// @ID			getAccount
// @Tags		accounts
// @Security	Management
// @Success		200		{object}	tenant.Account
// @Failure		default	{object}	Problem
// @Router		/v1/me/account [get]
func (a *api) account(c *gin.Context, who *tenant.Principal) error {
	account, err := a.Tenants.Account(c.Request.Context(), who)
	return answer(c, http.StatusOK, account, err)
}
