package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	_ "github.com/headgate-quota/headgate/internal/alerting/delivery" // for swag
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

func (a *api) routeChannels(v1 gin.IRoutes) {
	v1.GET("/channels", a.viewer(a.listChannels))
	v1.POST("/channels", a.editor(a.createChannel))
	v1.GET("/channels/:id", a.viewer(a.getChannel))
	v1.PATCH("/channels/:id", a.editor(a.updateChannel))
	v1.DELETE("/channels/:id", a.editor(a.deleteChannel))
	v1.POST("/channels/:id/compare", a.viewer(a.compareChannel))
	v1.POST("/channels/:id/test", a.editor(a.testChannel))
	v1.POST("/channels/:id/confirmations", a.editor(a.askRecipientsAgain))
	v1.POST("/confirm/preview", a.public(a.previewConfirmation))
	v1.POST("/confirm", a.public(a.confirmRecipient))
	v1.GET("/deliveries", a.viewer(a.listDeliveries))
}

// @Summary		List channels
// @ID			listChannels
// @Tags		channels
// @Security	Management
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[delivery.Channel]
// @Failure		default	{object}	Problem
// @Router		/v1/channels [get]
func (a *api) listChannels(c *gin.Context, who *tenant.Principal) error {
	return answerPage(c, who, a.Delivery.Channels)
}

// @Summary		Make a channel
// @ID			createChannel
// @Tags		channels
// @Security	Management
// @Param		channel	body		delivery.ChannelFields	true	"The channel"
// @Success		201		{object}	delivery.CreatedChannel
// @Failure		default	{object}	Problem
// @Router		/v1/channels [post]
func (a *api) createChannel(c *gin.Context, who *tenant.Principal) error {
	return answerCreated(c, who, a.Delivery.CreateChannel)
}

// @Summary		Read a channel
// @ID			getChannel
// @Tags		channels
// @Security	Management
// @Param		id		path		string	true	"The channel's id"
// @Success		200		{object}	delivery.Channel
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id} [get]
func (a *api) getChannel(c *gin.Context, who *tenant.Principal) error {
	channel, err := a.Delivery.Channel(c.Request.Context(), who.TenantID, c.Param("id"))
	return answer(c, http.StatusOK, channel, err)
}

// @Summary		Edit a channel
// @ID			updateChannel
// @Tags		channels
// @Security	Management
// @Param		id		path		string					true	"The channel's id"
// @Param		channel	body		delivery.ChannelFields	true	"The fields to change"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		200		{object}	delivery.Channel
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id} [patch]
func (a *api) updateChannel(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Delivery.UpdateChannel)
}

// @Summary		Find what an edit would change
// @Description	Changes nothing. It also compares the values that are never shown.
// @ID			compareChannel
// @Tags		channels
// @Security	Management
// @Param		id		path		string					true	"The channel's id"
// @Param		channel	body		delivery.ChannelFields	true	"The body of a PATCH"
// @Success		200		{object}	delivery.Comparison
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id}/compare [post]
func (a *api) compareChannel(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Delivery.CompareChannel)
}

// @Summary		Delete a channel and its deliveries
// @ID			deleteChannel
// @Tags		channels
// @Security	Management
// @Param		id	path	string	true	"The channel's id"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id} [delete]
func (a *api) deleteChannel(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Delivery.DeleteChannel(c.Request.Context(), editOf(c, who)))
}

// @Summary		Send a test notice
// @Description	Sends at once and waits up to 15 s. The answer is 200 whether or not the notice arrived.
// @ID			testChannel
// @Tags		channels
// @Security	Management
// @Param		id		path		string	true	"The channel's id"
// @Success		200		{object}	delivery.TestResult
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id}/test [post]
func (a *api) testChannel(c *gin.Context, who *tenant.Principal) error {
	result, err := a.Delivery.TestChannel(c.Request.Context(), who.TenantID, c.Param("id"))
	return answer(c, http.StatusOK, result, err)
}
