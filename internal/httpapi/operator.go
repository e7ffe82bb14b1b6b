package httpapi

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/operator"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (a *api) routeOperator(v1 gin.IRoutes) {
	v1.GET("/ceilings", a.viewer(a.getCeilings))
	if a.OperatorToken == "" {
		return
	}
	v1.GET("/operator/tenants", a.operator(a.listTenants))
	v1.POST("/operator/tenants", a.operator(a.createTenant))
	v1.GET("/operator/tenants/:id", a.operator(a.getTenant))
	v1.PATCH("/operator/tenants/:id", a.operator(a.changeTenant))
	v1.DELETE("/operator/tenants/:id", a.operator(a.eraseTenant))
	v1.GET("/operator/status", a.operator(a.getStatus))
}

// @Summary	Read the tenant's ceilings, and its use of each
// @ID			getCeilings
// @Tags		team
// @Security	Management
// @Success	200		{object}	operator.Room
// @Failure	default	{object}	Problem
// @Router		/v1/ceilings [get]
func (a *api) getCeilings(c *gin.Context, who *tenant.Principal) error {
	room, err := a.Operator.RoomOf(c.Request.Context(), who.TenantID)
	return answer(c, http.StatusOK, room, err)
}

// @Summary	List and search tenants
// @ID			listTenants
// @Tags		operator
// @Security	Operator
// @Param		search	query		string	false	"Part of an id, a name or an owner's address"
// @Param		sort	query		string	false	"newest, the default, or checks for the heaviest of the last 24 hours first"	Enums(newest, checks)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success	200		{object}	wire.List[operator.Tenant]
// @Failure	default	{object}	Problem
// @Router		/v1/operator/tenants [get]
func (a *api) listTenants(c *gin.Context) error {
	q := readQuery(c)
	filter, page := operator.Filter{Search: q.text("search"), HeaviestFirst: q.keyword("sort", "newest", "checks") == "checks"}, q.page()
	list, err := wire.List[operator.Tenant]{}, q.done()
	if err == nil {
		list, err = a.Operator.List(c.Request.Context(), filter, page)
	}
	return answer(c, http.StatusOK, list, err)
}

// @Summary		Make a tenant, and an invitation for its first owner
// @Description	It works while sign-up is closed.
// @ID			createTenant
// @Tags		operator
// @Security	Operator
// @Param		tenant	body		operator.NewTenant	true	"The team"
// @Success		201		{object}	operator.FoundedTenant
// @Failure		default	{object}	Problem
// @Router		/v1/operator/tenants [post]
func (a *api) createTenant(c *gin.Context) error {
	var asked operator.NewTenant
	if err := smallBody.read(c, &asked); err != nil {
		return err
	}
	founded, err := a.Operator.Create(c.Request.Context(), asked)
	return answer(c, http.StatusCreated, founded, err)
}

// @Summary	Read a tenant
// @ID			getTenant
// @Tags		operator
// @Security	Operator
// @Param		id		path		string	true	"The tenant's id"
// @Success	200		{object}	operator.Tenant
// @Failure	default	{object}	Problem
// @Router		/v1/operator/tenants/{id} [get]
func (a *api) getTenant(c *gin.Context) error {
	found, err := a.Operator.Tenant(c.Request.Context(), c.Param("id"))
	return answer(c, http.StatusOK, found, err)
}

// @Summary		Suspend a tenant, or set its ceilings
// @Description	The change is live on all nodes within a second.
// @ID			changeTenant
// @Tags		operator
// @Security	Operator
// @Param		id		path		string			true	"The tenant's id"
// @Param		change	body		operator.Change	true	"What to change"
// @Success		200		{object}	operator.Tenant
// @Failure		default	{object}	Problem
// @Router		/v1/operator/tenants/{id} [patch]
func (a *api) changeTenant(c *gin.Context) error {
	var change operator.Change
	if err := smallBody.read(c, &change); err != nil {
		return err
	}
	changed, err := a.Operator.Change(c.Request.Context(), c.Param("id"), change)
	return answer(c, http.StatusOK, changed, err)
}

// @Summary		Delete a tenant with all its data
// @Description	It cannot be undone.
// @ID			eraseTenant
// @Tags		operator
// @Security	Operator
// @Param		id	path	string	true	"The tenant's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/operator/tenants/{id} [delete]
func (a *api) eraseTenant(c *gin.Context) error {
	return noContent(c, a.Operator.Delete(context.WithoutCancel(c.Request.Context()), c.Param("id")))
}

// @Summary	Read the state of nodes, stores and background work
// @ID			getStatus
// @Tags		operator
// @Security	Operator
// @Success	200		{object}	operator.Status
// @Failure	default	{object}	Problem
// @Router		/v1/operator/status [get]
func (a *api) getStatus(c *gin.Context) error {
	status, err := a.Operator.Status(c.Request.Context())
	return answer(c, http.StatusOK, status, err)
}
