package httpapi

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// @Summary		Mail pending recipients a new link
// @Description	Waits up to 15 s. If a link could not be mailed, its entry in pending says why.
// @ID			askRecipientsAgain
// @Tags		channels
// @Security	Management
// @Param		id		path		string							true	"The channel's id"
// @Param		request	body		delivery.ConfirmationRequest	true	"Whom to ask"
// @Success		200		{object}	delivery.Channel
// @Failure		default	{object}	Problem
// @Router		/v1/channels/{id}/confirmations [post]
func (a *api) askRecipientsAgain(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Delivery.AskAgain)
}

// @Summary		Read what a recipient is asked to confirm
// @ID			previewConfirmation
// @Tags		channels
// @Param		link	body		delivery.ConfirmationLink	true	"The part of the link after the #"
// @Success		200		{object}	delivery.Confirmation
// @Failure		default	{object}	Problem
// @Router		/v1/confirm/preview [post]
func (a *api) previewConfirmation(c *gin.Context) error {
	return answerConfirmation(c, a.Delivery.PreviewConfirmation)
}

// @Summary		Agree to get a team's notices by mail
// @ID			confirmRecipient
// @Tags		channels
// @Param		link	body		delivery.ConfirmationLink	true	"The part of the link after the #"
// @Success		200		{object}	delivery.Confirmation
// @Failure		default	{object}	Problem
// @Router		/v1/confirm [post]
func (a *api) confirmRecipient(c *gin.Context) error {
	return answerConfirmation(c, a.Delivery.Confirm)
}

func answerConfirmation(c *gin.Context, follow func(context.Context, delivery.ConfirmationLink) (delivery.Confirmation, error)) error {
	var link delivery.ConfirmationLink
	if err := smallBody.read(c, &link); err != nil {
		return err
	}
	confirmation, err := follow(c.Request.Context(), link)
	return answer(c, http.StatusOK, confirmation, err)
}
