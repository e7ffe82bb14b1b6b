package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (a *api) routeTeam(v1 gin.IRoutes) {
	v1.GET("/members", a.viewer(a.listMembers))
	v1.PATCH("/members/:id", a.owner(a.setRole))
	v1.DELETE("/members/:id", a.viewer(a.removeMember))
	v1.GET("/invitations", a.owner(a.listInvitations))
	v1.POST("/invitations", a.owner(a.invite))
	v1.DELETE("/invitations/:id", a.owner(a.withdrawInvitation))
	v1.POST("/join/preview", a.public(a.previewInvitation))
	v1.POST("/join", a.public(a.join))
	v1.GET("/audit", a.viewer(a.listAudit))
}

// @Summary		List members
// @ID			listMembers
// @Tags		team
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[tenant.Member]
// @Failure		default	{object}	Problem
// @Router		/v1/members [get]
func (a *api) listMembers(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Tenants.Members)
}

// @Summary		Change a member's role
// @Description	For owners. Fails with 409 for the last owner.
// @ID			setRole
// @Tags		team
// @Security	Management
// @Param		id		path		string				true	"The member's id"
// @Param		change	body		tenant.RoleChange	true	"The new role"
// @Success		200		{object}	tenant.Member
// @Failure		default	{object}	Problem
// @Router		/v1/members/{id} [patch]
func (a *api) setRole(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Tenants.SetRole)
}

type removalTried struct{ wire.Warned } // @name RemovalTried

// @Summary		Remove a member, or leave
// @Description	An owner may remove anyone, and anyone themselves. Fails with 409 for the last owner.
// @ID			removeMember
// @Tags		team
// @Security	Management
// @Param		id	path	string	true	"The member's id"
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200	{object}	removalTried	"With dry_run"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/members/{id} [delete]
func (a *api) removeMember(c *gin.Context, who *tenant.Principal) error {
	if isDryRun(c) {
		warned, err := a.Tenants.TryRemoval(c.Request.Context(), who, c.Param("id"))
		return answer(c, http.StatusOK, removalTried{warned}, err)
	}
	removed, err := a.Tenants.RemoveMember(c.Request.Context(), who, c.Param("id"))
	if removed.ID == who.MemberID {
		return a.signedOut(c, err)
	}
	return noContent(c, err)
}
