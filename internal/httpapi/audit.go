package httpapi

import (
	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// auditActions names the routes that change something. A test holds it against the route list.
var auditActions = map[string]string{
	"PUT /v1/plans/:name":                 "plan.saved",
	"DELETE /v1/plans/:name":              "plan.deleted",
	"POST /v1/plans/:name/rollback":       "plan.rolled_back",
	"POST /v1/keys":                       "key.created",
	"PATCH /v1/keys/:id":                  "key.updated",
	"DELETE /v1/keys/:id":                 "key.revoked",
	"POST /v1/keys/:id/rotate":            "key.rotated",
	"POST /v1/keys/:id/counters/reset":    "counters.reset",
	"PUT /v1/owners/:owner":               "owner.saved",
	"PATCH /v1/owners/:owner":             "owner.saved",
	"DELETE /v1/owners/:owner":            "owner.deleted",
	"POST /v1/owners/:owner/grants":       "grant.created",
	"DELETE /v1/owners/:owner/grants/:id": "grant.voided",
	"DELETE /v1/bans/:id":                 "ban.lifted",
	"POST /v1/channels":                   "channel.created",
	"PATCH /v1/channels/:id":              "channel.updated",
	"DELETE /v1/channels/:id":             "channel.deleted",
	"POST /v1/alerts":                     "alert.created",
	"PATCH /v1/alerts/:id":                "alert.updated",
	"DELETE /v1/alerts/:id":               "alert.deleted",
	"POST /v1/tokens":                     "token.created",
	"DELETE /v1/tokens/:id":               "token.revoked",
	"PATCH /v1/members/:id":               "member.role_changed",
	"DELETE /v1/members/:id":              "member.removed",
	"POST /v1/invitations":                "invitation.created",
	"DELETE /v1/invitations/:id":          "invitation.withdrawn",
	"POST /v1/password":                   "password.changed",
}

// audited runs a handler, after telling the audit log who is about to do what. The service that makes the change
// writes the entry.
func (a *api) audited(c *gin.Context, who *tenant.Principal, handle managedHandler) error {
	action, audited := auditActions[routeOf(c)]
	if !audited || isDryRun(c) {
		return handle(c, who)
	}
	entry := audit.Entry{TenantID: who.TenantID, Actor: who.Name, Action: action, Target: editOf(c, who).ID}
	c.Request = c.Request.WithContext(a.Audit.Expect(c.Request.Context(), entry))
	if err := handle(c, who); err != nil {
		return err
	}
	_ = a.Audit.Trim(c.Request.Context(), who.TenantID) // the change stands, and the next one trims what is left
	return nil
}

// @Summary		List who changed what
// @Description	The newest first, for 400 days.
// @ID			listAudit
// @Tags		team
// @Security	Management
// @Param		search	query		string	false	"Part of an actor, an action, a target or its details"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[audit.Entry]
// @Failure		default	{object}	Problem
// @Router		/v1/audit [get]
func (a *api) listAudit(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered[string, wire.List[audit.Entry]](c, who, q, q.text("search"), a.Audit.List)
}
