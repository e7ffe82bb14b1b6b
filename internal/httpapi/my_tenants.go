package httpapi

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List your tenants
// @Description	All on one page. A login lands in the first.
// @ID			listMyTenants
// @Tags		accounts
// @Security	Management
// @Success		200		{object}	wire.List[tenant.Membership]
// @Failure		default	{object}	Problem
// @Router		/v1/me/tenants [get]
func (a *api) listMyTenants(c *gin.Context, who *tenant.Principal) error {
	list, err := a.Tenants.Teams(c.Request.Context(), who)
	return answer(c, http.StatusOK, list, err)
}

// @Summary		Start another tenant, and switch to it
// @Description	Fails with 403 while sign-up is closed. The answer is a cookie if this request came with one.
// @ID			startTenant
// @Tags		accounts
// @Security	Management
// @Param		tenant	body		tenant.NewTeam	true	"Its name"
// @Success		201		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/me/tenants [post]
func (a *api) startTenant(c *gin.Context, who *tenant.Principal) error {
	return renewSignIn(a, c, http.StatusCreated, func(team tenant.NewTeam) (tenant.SignIn, error) {
		return a.Tenants.StartTeam(c.Request.Context(), who, team, clientAddress(c))
	})
}

// @Summary		Switch to another of your tenants
// @Description	The new token ends when this one does. This also works once you have been removed from this token's tenant. The answer is a cookie if this request came with one.
// @ID			switchTenant
// @Tags		accounts
// @Security	Management
// @Param		choice	body		tenant.Choice	true	"The tenant"
// @Success		200		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/me/switch [post]
func (a *api) switchTenant(c *gin.Context) error {
	token, err := managementCredential(c)
	if err = cmp.Or(err, readDryRun(c)); err != nil {
		return err
	}
	return renewSignIn(a, c, http.StatusOK, func(choice tenant.Choice) (tenant.SignIn, error) {
		return a.Tenants.Switch(c.Request.Context(), token, choice)
	})
}

// @Summary		Accept an invitation with your account, and switch to its tenant
// @Description	The answer is a cookie if this request came with one.
// @ID			acceptInvitation
// @Tags		accounts
// @Security	Management
// @Param		link	body		tenant.Link	true	"The part of the link after the #"
// @Success		201		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/me/join [post]
func (a *api) acceptInvitation(c *gin.Context, who *tenant.Principal) error {
	return renewSignIn(a, c, http.StatusCreated, func(link tenant.Link) (tenant.SignIn, error) {
		return a.Tenants.Accept(c.Request.Context(), who, link)
	})
}
