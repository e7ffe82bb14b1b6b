package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

type adaptiveLimits struct {
	// The adaptive rules of the key's plan.
	Rules []plan.AdaptiveLimit `json:"rules" validate:"required"`
} // @name AdaptiveLimits

// @Summary		Report on the protected system
// @Description	Steers the adaptive rules of the key's plan. The key must have reports_load.
// @ID			reportLoad
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		report	body		plan.Report	true	"The signals"
// @Success		200		{object}	adaptiveLimits
// @Failure		default	{object}	Problem
// @Router		/v1/load [post]
func (a *api) reportLoad(c *gin.Context, caller catalog.Caller) error {
	if !caller.ReportsLoad {
		return fault.New(fault.Forbidden, `load reports need a key made with "reports_load": true`)
	}
	var report plan.Report
	if err := checkBody.read(c, &report); err != nil {
		return err
	}
	if err := report.Validate(); err != nil {
		return err
	}
	load, err := a.Catalog.Observe(c.Request.Context(), &caller, report)
	return answer(c, http.StatusOK, adaptiveLimits{caller.Plan.AdaptiveLimits(load, a.Now())}, err)
}
