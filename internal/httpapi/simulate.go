package httpapi

import (
	"context"
	"iter"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// decisionsInATurn takes a few milliseconds with the most rules that a plan can have.
const decisionsInATurn = 50

type simulated struct { //nolint:unused // describes, for swag, what streamDecisions writes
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
func (a *api) simulate(c *gin.Context, _ *tenant.Principal) error {
	var simulation quota.Simulation
	return a.simulations.decodeAndRun(c, &simulationBody, &simulation, func() error {
		timeline, err := a.Quota.NewTimeline(&simulation)
		if err != nil {
			return err
		}
		// Once the answer has begun it cannot become an error, so a first run only looks for one.
		if err := a.runInTurns(c.Request.Context(), timeline, func([]*quota.Decision) error { return nil }); err != nil {
			return err
		}
		renewDeadlines(c)
		a.streamDecisions(c, timeline)
		return nil
	})
}

// asSimulation runs a handler in its tenant's turn. While it waits, it counts against the tenant's ceiling.
func (a *api) asSimulation(handle managedHandler) managedHandler {
	return func(c *gin.Context, who *tenant.Principal) error {
		return a.Ceilings.Tenant(who.TenantID).Simulate(func() error { return inTurn(a.simulations.tenants, handle)(c, who) })
	}
}

// runInTurns lets other tenants' simulations have the core after every few decisions, and while it hands those on.
func (a *api) runInTurns(ctx context.Context, timeline *quota.Timeline, take func([]*quota.Decision) error) error {
	next, stop := iter.Pull2(timeline.Decisions(ctx))
	defer stop()
	for {
		var some []*quota.Decision
		err := a.simulating.Run(ctx, func() error {
			for len(some) < decisionsInATurn {
				decision, err, more := next()
				if !more || err != nil {
					return err
				}
				some = append(some, decision)
			}
			return nil
		})
		if err == nil {
			err = take(some)
		}
		if err != nil || len(some) < decisionsInATurn {
			return err
		}
	}
}

// streamDecisions writes a simulated, which can be over 100 MB, without holding it in memory.
func (a *api) streamDecisions(c *gin.Context, timeline *quota.Timeline) {
	c.Writer.Header()["Content-Type"] = plainJSON
	text, separator := []byte(`{"decisions":[`), ""
	err := a.runInTurns(c.Request.Context(), timeline, func(some []*quota.Decision) error {
		for _, decision := range some {
			text, separator = decision.AppendJSON(append(text, separator...)), ","
		}
		_, err := c.Writer.Write(text)
		text = text[:0]
		return err
	})
	if err == nil { // or else the caller has gone
		_, _ = c.Writer.WriteString("]}\n")
	}
}
