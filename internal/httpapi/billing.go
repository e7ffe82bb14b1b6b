package httpapi

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/billing"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (a *api) routeBilling(v1 gin.IRoutes) {
	v1.GET("/owners/:owner/grants", a.viewer(a.listGrants))
	v1.POST("/owners/:owner/grants", a.editor(a.createGrant))
	v1.DELETE("/owners/:owner/grants/:id", a.editor(a.voidGrant))
	v1.GET("/statements", a.viewer(a.listStatements))
	v1.GET("/statements/export", a.viewer(inTurn(a.exports, a.exportStatements)))
}

// @Summary		List an owner's grants
// @Description	The newest first.
// @ID			listGrants
// @Tags		billing
// @Security	Management
// @Param		owner	path		string	true	"The owner"
// @Param		rule	query		string	false	"One rule"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[billing.Grant]
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner}/grants [get]
func (a *api) listGrants(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered(c, who, q, q.text("rule"), func(ctx context.Context, tenantID, rule string, page wire.Page) (wire.List[billing.Grant], error) {
		return a.Billing.Grants(ctx, tenantID, strings.TrimSpace(c.Param("owner")), rule, page)
	})
}

// @Summary		Give an owner credit
// @ID			createGrant
// @Tags		billing
// @Security	Management
// @Param		owner	path		string				true	"The owner"
// @Param		grant	body		billing.NewGrant	true	"The credit"
// @Success		201		{object}	billing.Grant
// @Success		200		{object}	billing.Grant	"The idempotency_key has made this grant already"
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner}/grants [post]
func (a *api) createGrant(c *gin.Context, who *tenant.Principal) error {
	var asked billing.NewGrant
	if err := smallBody.read(c, &asked); err != nil {
		return err
	}
	grant, err := a.Billing.Grant(c.Request.Context(), who.TenantID, c.Param("owner"), asked)
	return answer(c, savedStatus(c, !grant.Replayed), grant, err)
}

// @Summary		Void what is left of a grant
// @Description	What was used of it stays used.
// @ID			voidGrant
// @Tags		billing
// @Security	Management
// @Param		owner	path	string	true	"The owner"
// @Param		id		path	string	true	"The grant's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner}/grants/{id} [delete]
func (a *api) voidGrant(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Billing.Void(c.Request.Context(), who.TenantID, strings.TrimSpace(c.Param("owner")), c.Param("id")))
}

// @Summary		List statements
// @Description	The cycles that end last come first. Open cycles are among them, at most 10 s behind.
// @ID			listStatements
// @Tags		billing
// @Security	Management
// @Param		owner	query		string	false	"One owner"
// @Param		plan	query		string	false	"One plan"
// @Param		rule	query		string	false	"One rule"
// @Param		from	query		string	false	"Cycles that end after this time or date"
// @Param		to		query		string	false	"Cycles that start before this time or date"
// @Param		final	query		bool	false	"Only final statements, or only open ones"
// @Param		used	query		bool	false	"Leave out the cycles in which nothing was used"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[billing.Statement]
// @Failure		default	{object}	Problem
// @Router		/v1/statements [get]
func (a *api) listStatements(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered(c, who, q, q.statementFilter(), a.Billing.Statements)
}

// @Summary		Download statements as CSV
// @ID			exportStatements
// @Tags		billing
// @Security	Management
// @Produce		text/csv,json
// @Param		owner	query		string	false	"One owner"
// @Param		plan	query		string	false	"One plan"
// @Param		rule	query		string	false	"One rule"
// @Param		from	query		string	false	"Cycles that end after this time or date"
// @Param		to		query		string	false	"Cycles that start before this time or date"
// @Param		final	query		bool	false	"Only final statements, or only open ones"
// @Param		used	query		bool	false	"Leave out the cycles in which nothing was used"
// @Success		200		{string}	string
// @Failure		default	{object}	Problem
// @Router		/v1/statements/export [get]
func (a *api) exportStatements(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	filter := q.statementFilter()
	return answerCSV(c, q, "statements", func(file io.Writer) error { return a.Billing.Export(c.Request.Context(), file, who.TenantID, filter) })
}

func (q *query) statementFilter() billing.Filter {
	filter := billing.Filter{Owner: q.text("owner"), Plan: q.text("plan"), Rule: q.text("rule"), From: q.instant("from", time.Time{}), To: q.instant("to", time.Time{})}
	if filter.Used = q.flag("used"); !filter.To.IsZero() && filter.From.After(filter.To) {
		q.fail("from is after to")
	}
	if q.unread.Get("final") != "" {
		filter.Final = new(q.flag("final"))
	}
	return filter
}
