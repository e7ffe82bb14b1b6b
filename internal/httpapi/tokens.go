package httpapi

import (
	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List management tokens
// @ID			listTokens
// @Tags		accounts
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[tenant.Token]
// @Failure		default	{object}	Problem
// @Router		/v1/tokens [get]
func (a *api) listTokens(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Tenants.Tokens)
}

// @Summary		Make a management token
// @ID			createToken
// @Tags		accounts
// @Security	Management
// @Param		token	body		tenant.TokenRequest	true	"Its name and access"
// @Success		201		{object}	tenant.IssuedToken
// @Failure		default	{object}	Problem
// @Router		/v1/tokens [post]
func (a *api) createToken(c *gin.Context, who *tenant.Principal) error {
	return answerIssued(c, who, a.Tenants.CreateToken)
}

// @Summary		Revoke a management token
// @ID			revokeToken
// @Tags		accounts
// @Security	Management
// @Param		id	path	string	true	"The token's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/tokens/{id} [delete]
func (a *api) revokeToken(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Tenants.RevokeToken(c.Request.Context(), who.TenantID, c.Param("id")))
}
