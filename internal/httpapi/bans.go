package httpapi

import (
	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage/bans"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (a *api) routeBans(v1 gin.IRoutes) {
	v1.GET("/bans", a.viewer(a.listBans))
	v1.DELETE("/bans/:id", a.editor(a.liftBan))
}

// @Summary		List the bans in force
// @Description	A ban shows within two seconds. A page may be short, and still have a next one.
// @ID			listBans
// @Tags		bans
// @Security	Management
// @Param		search	query		string	false	"Part of a subject, an owner or a rule"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[bans.Ban]
// @Failure		default	{object}	Problem
// @Router		/v1/bans [get]
func (a *api) listBans(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered[string, wire.List[bans.Ban]](c, who, q, q.text("search"), a.Bans.List)
}

// @Summary		Lift a ban
// @Description	The subject's earlier bans are forgotten too, and its counter under the rule is reset unless that is a calendar's.
// @ID			liftBan
// @Tags		bans
// @Security	Management
// @Param		id	path	string	true	"The ban's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/bans/{id} [delete]
func (a *api) liftBan(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Bans.Lift(c.Request.Context(), who.TenantID, c.Param("id")))
}
