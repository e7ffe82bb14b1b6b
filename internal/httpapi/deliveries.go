package httpapi

import (
	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List deliveries, newest first
// @ID			listDeliveries
// @Tags		channels
// @Security	Management
// @Param		channel	query		string	false	"Only this channel's, by id"
// @Param		thread	query		string	false	"Only this thread's"
// @Param		status	query		string	false	"Only those with this status"	Enums(pending, delivered, failed)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[delivery.Delivery]
// @Failure		default	{object}	Problem
// @Router		/v1/deliveries [get]
func (a *api) listDeliveries(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	filter := delivery.Filter{Channel: q.text("channel"), Thread: q.text("thread"), Status: delivery.Status(q.text("status"))}
	return answerFiltered(c, who, q, filter, a.Delivery.Deliveries)
}
