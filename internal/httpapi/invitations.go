package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List open invitations
// @Description	For owners.
// @ID			listInvitations
// @Tags		team
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[tenant.Invitation]
// @Failure		default	{object}	Problem
// @Router		/v1/invitations [get]
func (a *api) listInvitations(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Tenants.Invitations)
}

// @Summary		Make an invitation link
// @Description	For owners. The link works once; pass it on yourself.
// @ID			invite
// @Tags		team
// @Security	Management
// @Param		invitation	body		tenant.InvitationRequest	true	"The role, and optionally whom it is for"
// @Success		201			{object}	tenant.IssuedInvitation
// @Failure		default		{object}	Problem
// @Router		/v1/invitations [post]
func (a *api) invite(c *gin.Context, who *tenant.Principal) error {
	return answerIssued(c, who, a.Tenants.Invite)
}

// @Summary		Withdraw an invitation
// @Description	For owners.
// @ID			withdrawInvitation
// @Tags		team
// @Security	Management
// @Param		id	path	string	true	"The invitation's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/invitations/{id} [delete]
func (a *api) withdrawInvitation(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Tenants.WithdrawInvitation(c.Request.Context(), who.TenantID, c.Param("id")))
}

// @Summary		Read an invitation
// @ID			previewInvitation
// @Tags		team
// @Param		link	body		tenant.Link	true	"The part of the link after the #"
// @Success		200		{object}	tenant.Offer
// @Failure		default	{object}	Problem
// @Router		/v1/join/preview [post]
func (a *api) previewInvitation(c *gin.Context) error {
	var link tenant.Link
	if err := smallBody.read(c, &link); err != nil {
		return err
	}
	offer, err := a.Tenants.Offer(c.Request.Context(), link)
	return answer(c, http.StatusOK, offer, err)
}

// @Summary		Accept an invitation
// @Description	If the address has an account, the password must be that account's.
// @ID			join
// @Tags		team
// @Param		cookie	query		bool				false	"Set an HttpOnly cookie in place of returning the token"
// @Param		member	body		tenant.JoinRequest	true	"The link's secret, and the new member"
// @Success		201		{object}	tenant.SignIn
// @Failure		default	{object}	Problem
// @Router		/v1/join [post]
func (a *api) join(c *gin.Context) error {
	return startSignIn(a, c, http.StatusCreated, func(request tenant.JoinRequest) (tenant.SignIn, error) {
		return a.Tenants.Join(c.Request.Context(), request, clientAddress(c))
	})
}
