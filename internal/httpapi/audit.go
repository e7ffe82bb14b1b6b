package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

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

// auditedFields are all that is kept of a changed object, so that no secret can get into the log.
var auditedFields = []string{
	"name", "email", "role", "access", "version", "plan", "owner", "anchor_day", "limits", "reports_load",
	"type", "threshold", "window", "channels", "muted_until", "reset", "expires_at",
	"enabled", "suspended", "allowed_ips", "rule", "amount", "statements",
}

// changedKey is where a request's context has the object that it changed.
type changedKey struct{}

// unchangedKey is true in the context of a request that repeated an earlier one, and so changed nothing.
type unchangedKey struct{}

// audited runs a handler, and logs what it has changed. The change stands even if that fails.
func (a *api) audited(c *gin.Context, who *tenant.Principal, handle managedHandler) error {
	action, audited := auditActions[routeOf(c)]
	if !audited {
		return handle(c, who)
	}
	ctx, entry := context.WithoutCancel(c.Request.Context()), tenant.AuditEntry{Actor: who.Name, Action: action, Target: editOf(c, who).ID}
	if c.Request.Method == http.MethodDelete {
		a.Tenants.AddNames(ctx, who.TenantID, &entry) // afterwards there is nothing left to name
	}
	if err := handle(c, who); err != nil || isDryRun(c) || c.GetBool(unchangedKey{}) {
		return err
	}
	changed, _ := c.Get(changedKey{})
	describe(&entry, fieldsOf(changed), who)
	if err := a.Tenants.Record(ctx, who.TenantID, entry); err != nil {
		a.Logger.Error("a change is missing from the audit log", "tenant", who.TenantID, "actor", who.Name, "action", action, "target", entry.Target, "error", err)
	}
	return nil
}

func describe(entry *tenant.AuditEntry, fields map[string]string, who *tenant.Principal) {
	entry.Target = cmp.Or(entry.Target, fields["id"], who.MemberID)
	for _, name := range auditedFields {
		if value := fields[name]; value != "" && value != "null" && value != entry.Target {
			entry.Set(name, value)
		}
	}
}

// fieldsOf gives each field of an object as text.
func fieldsOf(object any) map[string]string {
	var raw map[string]json.RawMessage
	text, _ := wire.Encode(object) // it has been encoded once already
	_ = json.Unmarshal(text, &raw)
	fields := make(map[string]string, len(raw))
	for name, value := range raw {
		field := string(value)
		if strings.HasPrefix(field, `"`) {
			_ = json.Unmarshal(value, &field)
		}
		fields[name] = field
	}
	return fields
}

// @Summary		List who changed what
// @Description	The newest first, for 400 days.
// @ID			listAudit
// @Tags		team
// @Security	Management
// @Param		search	query		string	false	"Part of an actor, an action, a target or its details"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[tenant.AuditEntry]
// @Failure		default	{object}	Problem
// @Router		/v1/audit [get]
func (a *api) listAudit(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered(c, who, q, q.text("search"), a.Tenants.Audit)
}
