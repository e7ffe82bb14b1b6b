package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	_ "github.com/headgate-quota/headgate/internal/alerting" // for swag
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

func (a *api) routeAlerts(v1 gin.IRoutes) {
	v1.GET("/alerts", a.viewer(a.listAlerts))
	v1.POST("/alerts", a.editor(a.createAlert))
	v1.GET("/alerts/:id", a.viewer(a.getAlert))
	v1.PATCH("/alerts/:id", a.editor(a.updateAlert))
	v1.DELETE("/alerts/:id", a.editor(a.deleteAlert))

	v1.GET("/incidents", a.viewer(a.listIncidents))
	v1.GET("/incidents/:id", a.viewer(a.getIncident))
	v1.GET("/incidents/:id/events", a.viewer(a.listIncidentEvents))
}

// @Summary		List alerts
// @ID			listAlerts
// @Tags		alerts
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[alerting.Alert]
// @Failure		default	{object}	Problem
// @Router		/v1/alerts [get]
func (a *api) listAlerts(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Alerts.Alerts)
}

// @Summary		Make an alert
// @ID			createAlert
// @Tags		alerts
// @Security	Management
// @Param		alert	body		alerting.Fields	true	"The alert"
// @Success		201		{object}	alerting.Alert
// @Failure		default	{object}	Problem
// @Router		/v1/alerts [post]
func (a *api) createAlert(c *gin.Context, who *tenant.Principal) error {
	return answerCreated(c, who, a.Alerts.Create)
}

// @Summary		Read an alert
// @ID			getAlert
// @Tags		alerts
// @Security	Management
// @Param		id		path		string	true	"The alert's id"
// @Success		200		{object}	alerting.Alert
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/alerts/{id} [get]
func (a *api) getAlert(c *gin.Context, who *tenant.Principal) error {
	alert, err := a.Alerts.Alert(c.Request.Context(), who.TenantID, c.Param("id"))
	return answer(c, http.StatusOK, alert, err)
}

// @Summary		Edit or mute an alert
// @Description	Changing threshold, window, min_checks, hold, key, plan or rule closes the open incident.
// @ID			updateAlert
// @Tags		alerts
// @Security	Management
// @Param		id		path		string			true	"The alert's id"
// @Param		alert	body		alerting.Fields	true	"The fields to change"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		200		{object}	alerting.Alert
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/alerts/{id} [patch]
func (a *api) updateAlert(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Alerts.Update)
}

// @Summary		Delete an alert
// @Description	Its open incident is closed. Its incidents stay.
// @ID			deleteAlert
// @Tags		alerts
// @Security	Management
// @Param		id	path	string	true	"The alert's id"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/alerts/{id} [delete]
func (a *api) deleteAlert(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Alerts.Delete(c.Request.Context(), editOf(c, who)))
}
