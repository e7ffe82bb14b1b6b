package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
)

// @Summary		Change your password
// @Description	Ends all your sign-ins and starts a new one, as a cookie if this request came with one.
// @ID			changePassword
// @Tags		accounts
// @Security	Management
// @Param		change	body		tenant.PasswordChange	true	"The present password and the new one"
// @Success		200		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/password [post]
func (a *api) changePassword(c *gin.Context, who *tenant.Principal) error {
	return renewSignIn(a, c, http.StatusOK, func(change tenant.PasswordChange) (tenant.SignIn, error) {
		return a.Tenants.ChangePassword(c.Request.Context(), who, change, clientAddress(c))
	})
}

// @Summary		Mail a link that resets a password
// @Description	The answer is the same whether or not the address has an account. Fails with 409 if the server sends no mail.
// @ID			forgetPassword
// @Tags		accounts
// @Param		account	body	tenant.Forgotten	true	"The member's address"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/password/forgot [post]
func (a *api) forgetPassword(c *gin.Context) error {
	var request tenant.Forgotten
	if err := smallBody.read(c, &request); err != nil {
		return err
	}
	return noContent(c, a.Tenants.MailResetLink(c.Request.Context(), request, clientAddress(c)))
}

// @Summary		Set a password by a reset link
// @Description	Ends all the person's sign-ins and their link to the provider, and starts a new sign-in.
// @ID			resetPassword
// @Tags		accounts
// @Param		cookie	query		bool					false	"Set an HttpOnly cookie in place of returning the token"
// @Param		reset	body		tenant.PasswordReset	true	"The link's secret, and the new password"
// @Success		200		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/password/reset [post]
func (a *api) resetPassword(c *gin.Context) error {
	return startSignIn(a, c, http.StatusOK, func(reset tenant.PasswordReset) (tenant.SignIn, error) {
		return a.Tenants.ResetPassword(c.Request.Context(), reset)
	})
}
