package httpapi

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/starter"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// @Summary		List plans
// @ID			listPlans
// @Tags		plans
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[catalog.PlanSummary]
// @Failure		default	{object}	Problem
// @Router		/v1/plans [get]
func (a *api) listPlans(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Catalog.Plans)
}

// @Summary		Read a plan
// @ID			getPlan
// @Tags		plans
// @Security	Management
// @Param		name	path		string	true	"The plan's name"
// @Success		200		{object}	catalog.Plan
// @Header		200		{string}	ETag	"The version, for If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name} [get]
func (a *api) getPlan(c *gin.Context, who *tenant.Principal) error {
	found, err := a.Catalog.Plan(c.Request.Context(), who.TenantID, c.Param("name"))
	return answer(c, http.StatusOK, found, err)
}

// @Summary		Create or replace a plan
// @Description	Usage is kept. Saving what is there already keeps the version.
// @ID			putPlan
// @Tags		plans
// @Security	Management
// @Param		name			path		string			true	"Lower-case letters, digits, - and _"
// @Param		If-Match		header		string			false	"Fail with 412 unless the plan has this ETag"
// @Param		If-None-Match	header		string			false	"With *, fail with 412 if the plan exists"
// @Param		plan			body		catalog.Plan	true	"The plan"
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200,201			{object}	catalog.Plan
// @Header		200,201			{string}	ETag	"The version, for If-Match"
// @Failure		default			{object}	Problem
// @Router		/v1/plans/{name} [put]
func (a *api) putPlan(c *gin.Context, who *tenant.Principal) error {
	var body catalog.Plan
	var saved catalog.Plan
	var created bool
	err := a.planSaves.decodeAndRun(c, &planBody, &body, func() (err error) {
		ctx, write := c.Request.Context(), planWrite(c, who)
		before, err := a.Catalog.InForce(ctx, who.TenantID, write.ID)
		if err == nil {
			saved, created, err = a.Catalog.PutPlan(ctx, write, &body)
		}
		if err == nil && !isFirstReleaseCLI(c.Request) {
			a.advisor.OnPlan(ctx, who.TenantID, before, &saved)
		}
		return err
	})
	return answer(c, savedStatus(c, created), saved, err)
}

// @Summary		Delete a plan
// @Description	Fails with 409 while a live key uses it. Its history stays.
// @ID			deletePlan
// @Tags		plans
// @Security	Management
// @Param		name		path	string	true	"The plan's name"
// @Param		If-Match	header	string	false	"Fail with 412 unless the plan has this ETag"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name} [delete]
func (a *api) deletePlan(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Catalog.DeletePlan(c.Request.Context(), planWrite(c, who)))
}

// @Summary		List plans to start from
// @ID			listStarterPlans
// @Tags		plans
// @Security	Management
// @Success		200		{object}	wire.List[starter.Plan]
// @Failure		default	{object}	Problem
// @Router		/v1/starter-plans [get]
func (a *api) listStarterPlans(c *gin.Context, _ *tenant.Principal) error {
	return write(c, http.StatusOK, plainJSON, wire.List[starter.Plan]{Items: starter.All()})
}

func planWrite(c *gin.Context, who *tenant.Principal) catalog.PlanWrite {
	return catalog.PlanWrite{Edit: editOf(c, who), Author: who.Name}
}

// isFirstReleaseCLI knows that release's `headgate plan apply` by its headers. It fails on an answer with a field that
// it does not know, so it gets no warnings.
func isFirstReleaseCLI(r *http.Request) bool {
	conditional := r.Header.Get("If-Match") != "" || r.Header.Get("If-None-Match") != ""
	return conditional && strings.HasPrefix(r.UserAgent(), "Go-http-client/") && r.Header.Get("Accept") == "" &&
		r.Header.Get("Content-Type") == "application/json"
}
