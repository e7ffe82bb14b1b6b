package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

type settled struct {
	// False if the ticket had ended already, in which case nothing changed.
	Settled bool `json:"settled" validate:"required"`
} // @name Settled

// @Summary		Settle a ticket
// @Description	Frees the ticket's slots and, for a reservation, corrects the charge to the real amounts.
// @ID			settle
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		settlement	body		quota.Settlement	true	"The ticket and the real amounts"
// @Success		200			{object}	settled
// @Failure		default		{object}	Problem
// @Router		/v1/settle [post]
func (a *api) settle(c *gin.Context, caller catalog.Caller) error {
	var settlement quota.Settlement
	if err := checkBody.read(c, &settlement); err != nil {
		return err
	}
	done, err := a.Quota.Settle(c.Request.Context(), caller, &settlement)
	return answer(c, http.StatusOK, settled{done}, err)
}

type renewed struct {
	// The first of the ticket's slots ends after this time, unless it is renewed again. It is 0 without slots.
	SlotTTLMs int64 `json:"slot_ttl_ms" validate:"required" format:"int64"`
} // @name Renewed

// @Summary		Keep a ticket's slots, or grow its reservation
// @Description	The amounts are new totals. If they do not fit, the reservation stays as it was.
// @ID			renew
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		renewal	body		quota.Renewal	true	"The ticket, and any new amounts"
// @Success		200		{object}	renewed
// @Failure		403,429	{object}	quota.Decision	"The new amounts were refused"
// @Failure		default	{object}	Problem
// @Router		/v1/renew [post]
func (a *api) renew(c *gin.Context, caller catalog.Caller) error {
	var renewal quota.Renewal
	if err := checkBody.read(c, &renewal); err != nil {
		return err
	}
	ttl, rejection, err := a.Quota.Renew(c.Request.Context(), caller, renewal)
	if rejection != nil {
		return a.writeDecision(c, statusOfReason[rejection.Reason], rejection)
	}
	return answer(c, http.StatusOK, renewed{quota.Milliseconds(ttl)}, err)
}
