package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/tenant"
)

type simulated struct {
	Decisions []*quota.Decision `json:"decisions" validate:"required"`
} // @name Simulated

// @Summary		Try a plan on a timeline
// @Description	Runs the real matcher and algorithms on fresh counters and the given clock, and stores nothing.
// @ID			simulate
// @Tags		plans
// @Security	Management
// @Param		simulation	body		quota.Simulation	true	"A plan and up to 10,000 checks"
// @Success		200			{object}	simulated
// @Failure		default		{object}	Problem
// @Router		/v1/simulate [post]
func (a *api) simulate(c *gin.Context, who *tenant.Principal) error {
	var simulation quota.Simulation
	if err := simulationBody.read(c, &simulation); err != nil {
		return err
	}
	var decisions []*quota.Decision
	err := a.inSimulation(c, who, func() (err error) {
		decisions, err = a.Quota.Simulate(c.Request.Context(), &simulation)
		return err
	})
	return answer(c, http.StatusOK, simulated{decisions}, err)
}

// inSimulation runs heavy work under the tenant's ceiling, and in turn with all others'.
func (a *api) inSimulation(c *gin.Context, who *tenant.Principal, work func() error) error {
	return a.Ceilings.Tenant(who.TenantID).Simulate(func() error { return a.simulations.Run(c.Request.Context(), work) })
}
