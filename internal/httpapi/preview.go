package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage/replay"
)

// @Summary		Preview a change of plan
// @Description	Replays the plan's recently recorded checks through today's plan and a draft, and changes nothing.
// @ID			previewPlan
// @Tags		plans
// @Security	Management
// @Param		name	path		string			true	"The plan's name"
// @Param		draft	body		replay.Request	true	"The draft"
// @Success		200		{object}	replay.Report
// @Failure		default	{object}	Problem
// @Router		/v1/plans/{name}/preview [post]
func (a *api) previewPlan(c *gin.Context, who *tenant.Principal) error {
	var request replay.Request
	if err := simulationBody.read(c, &request); err != nil {
		return err
	}
	var report *replay.Report
	err := a.inSimulation(c, who, func() (err error) {
		report, err = a.Replay.Preview(c.Request.Context(), who.TenantID, c.Param("name"), &request)
		return err
	})
	return answer(c, http.StatusOK, report, err)
}
