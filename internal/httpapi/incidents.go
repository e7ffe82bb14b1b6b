package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List incidents
// @ID			listIncidents
// @Tags		alerts
// @Security	Management
// @Param		alert	query		string	false	"Only those of the alert with this id"
// @Param		state	query		string	false	"Only those in this state"	Enums(firing, resolved, reached)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[alerting.Incident]
// @Failure		default	{object}	Problem
// @Router		/v1/incidents [get]
func (a *api) listIncidents(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	filter := alerting.IncidentFilter{AlertID: q.text("alert"), State: alerting.IncidentState(q.text("state"))}
	return answerFiltered(c, who, q, filter, a.Alerts.Incidents)
}

// @Summary		Read an incident
// @ID			getIncident
// @Tags		alerts
// @Security	Management
// @Param		id		path		string	true	"The incident's id"
// @Success		200		{object}	alerting.Incident
// @Failure		default	{object}	Problem
// @Router		/v1/incidents/{id} [get]
func (a *api) getIncident(c *gin.Context, who *tenant.Principal) error {
	incident, err := a.Alerts.Incident(c.Request.Context(), who.TenantID, c.Param("id"))
	return answer(c, http.StatusOK, incident, err)
}

// @Summary		List an incident's history, the oldest first
// @ID			listIncidentEvents
// @Tags		alerts
// @Security	Management
// @Param		id		path		string	true	"The incident's id"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[alerting.Event]
// @Failure		default	{object}	Problem
// @Router		/v1/incidents/{id}/events [get]
func (a *api) listIncidentEvents(c *gin.Context, who *tenant.Principal) error {
	page, err := readPage(c)
	if err != nil {
		return err
	}
	events, err := a.Alerts.Events(c.Request.Context(), who.TenantID, c.Param("id"), page)
	return answer(c, http.StatusOK, events, err)
}
