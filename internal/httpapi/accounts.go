package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
)

func (a *api) routeAccounts(v1 gin.IRoutes) {
	v1.POST("/signup", a.public(a.signUp))
	v1.POST("/login", a.public(a.logIn))
	v1.POST("/logout", a.viewer(a.logOut))
	v1.GET("/me", a.viewer(a.me))
	v1.POST("/tenant/delete", a.owner(a.deleteTenant))
	v1.GET("/server", a.public(a.server))
	v1.POST("/password", a.viewer(a.changePassword))
	v1.POST("/password/forgot", a.public(a.forgetPassword))
	v1.POST("/password/reset", a.public(a.resetPassword))

	v1.GET("/me/tenants", a.viewer(a.listMyTenants))
	v1.POST("/me/tenants", a.viewer(a.startTenant))
	v1.POST("/me/switch", a.public(a.switchTenant))
	v1.POST("/me/join", a.viewer(a.acceptInvitation))

	v1.GET("/me/account", a.viewer(a.account))
	v1.POST("/me/link", a.viewer(a.linkProvider))
	v1.POST("/me/unlink", a.viewer(a.unlinkProvider))
	v1.POST("/oidc/start", a.public(a.startAtProvider))
	v1.GET("/oidc/callback", a.public(a.returnFromProvider))

	v1.GET("/tokens", a.owner(a.listTokens))
	v1.POST("/tokens", a.owner(a.createToken))
	v1.DELETE("/tokens/:id", a.owner(a.revokeToken))
}

// @Summary		Start a tenant
// @ID			signUp
// @Tags		accounts
// @Param		cookie	query		bool	false	"Set an HttpOnly cookie in place of returning the token"
// @Param		account	body		tenant.SignUpRequest	true	"The team and its first owner"
// @Success		201		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/signup [post]
func (a *api) signUp(c *gin.Context) error {
	return startSignIn(a, c, http.StatusCreated, func(request tenant.SignUpRequest) (tenant.SignIn, error) {
		return a.Tenants.SignUp(c.Request.Context(), request, clientAddress(c))
	})
}

// @Summary		Log in
// @ID			logIn
// @Tags		accounts
// @Param		cookie	query		bool	false	"Set an HttpOnly cookie in place of returning the token"
// @Param		credentials	body		tenant.LoginRequest	true	"Your address and password, and optionally the tenant"
// @Success		200			{object}	tenant.SignIn
// @Failure		default		{object}	Problem
// @Router		/v1/login [post]
func (a *api) logIn(c *gin.Context) error {
	return startSignIn(a, c, http.StatusOK, func(request tenant.LoginRequest) (tenant.SignIn, error) {
		return a.Tenants.LogIn(c.Request.Context(), request, clientAddress(c))
	})
}

// @Summary		End this sign-in
// @Description	Also in the other tenants that it was switched to.
// @ID			logOut
// @Tags		accounts
// @Security	Management
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/logout [post]
func (a *api) logOut(c *gin.Context, who *tenant.Principal) error {
	return a.signedOut(c, a.Tenants.LogOut(c.Request.Context(), who))
}

type identity struct {
	Tenant tenant.Tenant `json:"tenant" validate:"required"`
	// A member's e-mail address, or "token:" and a management token's name.
	Name string      `json:"name" validate:"required"`
	Role tenant.Role `json:"role" validate:"required"`
	// Left out for a management token.
	MemberID string `json:"member_id,omitzero"`
} // @name Identity

// @Summary		Say who is calling
// @ID			getMe
// @Tags		accounts
// @Security	Management
// @Success		200		{object}	identity
// @Failure		default	{object}	Problem
// @Router		/v1/me [get]
func (a *api) me(c *gin.Context, who *tenant.Principal) error {
	team, err := a.Tenants.Tenant(c.Request.Context(), who.TenantID)
	return answer(c, http.StatusOK, identity{Tenant: team, Name: who.Name, Role: who.Role, MemberID: who.MemberID}, err)
}

// @Summary		Delete the tenant with all its data
// @Description	For owners. It cannot be undone.
// @ID			deleteTenant
// @Tags		team
// @Security	Management
// @Param		deletion	body	tenant.Deletion	true	"The caller's password or, without one, the tenant's name"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/tenant/delete [post]
func (a *api) deleteTenant(c *gin.Context, who *tenant.Principal) error {
	var deletion tenant.Deletion
	if err := smallBody.read(c, &deletion); err != nil {
		return err
	}
	return a.leftTeam(c, a.Tenants.Delete(c.Request.Context(), who, deletion, clientAddress(c)))
}
