package httpapi

import (
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	_ "github.com/headgate-quota/headgate/internal/quota/catalog" // for swag
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// @Summary		List a plan's versions
// @ID			listPlanVersions
// @Tags		plans
// @Security	Management
// @Param		name	path		string	true	"The plan's name"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[catalog.PlanVersion]
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name}/versions [get]
func (a *api) listVersions(c *gin.Context, who *tenant.Principal) error {
	page, err := readPage(c)
	if err != nil {
		return err
	}
	list, err := a.Catalog.History(c.Request.Context(), who.TenantID, c.Param("name"), page)
	return answer(c, http.StatusOK, list, err)
}

// @Summary		Read a plan as it was
// @ID			getPlanVersion
// @Tags		plans
// @Security	Management
// @Param		name	path		string	true	"The plan's name"
// @Param		version	path		int		true	"The version"
// @Success		200		{object}	catalog.Plan
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name}/versions/{version} [get]
func (a *api) getVersion(c *gin.Context, who *tenant.Principal) error {
	version, err := strconv.ParseInt(c.Param("version"), 10, 64)
	if err != nil {
		return fault.New(fault.Invalid, "version in the path must be a whole number")
	}
	found, err := a.Catalog.PlanAt(c.Request.Context(), who.TenantID, c.Param("name"), version)
	return answer(c, http.StatusOK, found, err)
}

type rollback struct {
	Version wire.Count `json:"version" validate:"required" swaggertype:"integer"`
} // @name Rollback

// @Summary		Bring back an earlier version
// @Description	It is saved as a new version. This also restores a deleted plan.
// @ID			rollBackPlan
// @Tags		plans
// @Security	Management
// @Param		name		path		string		true	"The plan's name"
// @Param		If-Match	header		string		false	"Fail with 412 unless the plan has this ETag"
// @Param		rollback	body		rollback	true	"The version to bring back"
// @Success		200			{object}	catalog.Plan
// @Failure		default		{object}	Problem
// @Router		/v1/plans/{name}/rollback [post]
func (a *api) rollBack(c *gin.Context, who *tenant.Principal) error {
	var body rollback
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	if body.Version < 1 {
		return fault.At("/version", "version is required, and starts at 1")
	}
	saved, err := a.Catalog.Rollback(c.Request.Context(), planWrite(c, who), int64(body.Version))
	return answer(c, http.StatusOK, saved, err)
}
