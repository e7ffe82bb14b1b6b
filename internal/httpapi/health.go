package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

type health struct {
	Status string `json:"status" validate:"required" enums:"ok,degraded"`
	// The stores that are not answering.
	Down []string `json:"down,omitzero" enums:"database,redis"`
} // @name Health

// @Summary	Say that the process lives
// @ID		getHealth
// @Tags	operations
// @Success	200	{object}	health
// @Router	/healthz [get]
func (a *api) live(c *gin.Context) error {
	return write(c, http.StatusOK, plainJSON, health{Status: "ok"})
}

// @Summary		Say that checks can be answered
// @Description	A node answers checks with its stores down, so this stays 200 and names them. Taking every node out of the load balancer would turn an outage of Redis into one of yours.
// @ID			getReadiness
// @Tags		operations
// @Success		200	{object}	health
// @Router		/readyz [get]
func (a *api) ready(c *gin.Context) error {
	state := health{Status: "ok"}
	if !a.DB.Healthy() {
		state = health{Status: "degraded", Down: append(state.Down, "database")}
	}
	if !a.Counters.Healthy() {
		state = health{Status: "degraded", Down: append(state.Down, "redis")}
	}
	return write(c, http.StatusOK, plainJSON, state)
}
