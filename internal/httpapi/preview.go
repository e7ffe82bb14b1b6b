package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage/preview"
)

// @Summary		Preview a change of plan
// @Description	Replays the plan's recently recorded checks through today's plan and a draft, and changes nothing.
// @ID			previewPlan
// @Tags		plans
// @Security	Management
// @Param		name	path		string			true	"The plan's name"
// @Param		draft	body		preview.Request	true	"The draft"
// @Success		200		{object}	preview.Report
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name}/preview [post]
func (a *api) previewPlan(c *gin.Context, who *tenant.Principal) error {
	var request preview.Request
	var report *preview.Report
	err := a.simulations.decodeAndRun(c, &simulationBody, &request, func() error {
		return a.previewing.Run(c.Request.Context(), func() (err error) {
			report, err = a.Previews.Preview(c.Request.Context(), who.TenantID, c.Param("name"), &request)
			return err
		})
	})
	return answer(c, http.StatusOK, report, err)
}
