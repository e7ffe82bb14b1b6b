package httpapi

import (
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

type rejectionsRequest struct {
	// Up to 1,000.
	Rejections []quota.Repeated `json:"rejections" validate:"required"`
} // @name RejectionsRequest

// @Summary		Report the checks that a client has refused by itself
// @Description	For rejections that had repeat_for_ms. They are counted as if they had been sent, and no counter changes.
// @ID			reportRejections
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		report	body		rejectionsRequest	true	"The checks, and how often each was refused"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/rejections [post]
func (a *api) reportRejections(c *gin.Context, caller catalog.Caller) (err error) {
	var report rejectionsRequest
	lists := struct {
		Rejections wire.Parts `json:"rejections"`
	}{wire.Parts{Most: quota.MaxReports}}
	if err = batchBody.read(c, &lists); err != nil {
		return err
	}
	if lists.Rejections.Kept == nil {
		return fault.At("/rejections", "rejections is required")
	}
	if report.Rejections, err = decodeEntries[quota.Repeated]("rejections", &lists.Rejections); err != nil {
		return err
	}
	if err = a.Quota.ReportRejections(caller, report.Rejections); err == nil {
		c.Status(http.StatusNoContent)
	}
	return err
}

type leasesRequest struct {
	// Up to 100.
	Take []quota.LeaseRequest `json:"take"`
	// Up to 100. They are done first.
	Return []quota.LeaseReturn `json:"return"`
} // @name LeasesRequest

type leasesAnswer struct {
	// One for each entry of take.
	Leases []quota.Lease `json:"leases" validate:"required"`
} // @name LeasesAnswer

// @Summary		Take and return leases
// @Description	For checks whose decision was leasable. A lease is charged in full, and what is returned unused is given back.
// @ID			lease
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		leases	body		leasesRequest	true	"The leases to take and to return"
// @Success		200		{object}	leasesAnswer
// @Failure		default	{object}	Problem
// @Router		/v1/leases [post]
func (a *api) lease(c *gin.Context, caller catalog.Caller) (err error) {
	var request leasesRequest
	lists := struct {
		Take   wire.Parts `json:"take"`
		Return wire.Parts `json:"return"`
	}{wire.Parts{Most: quota.MaxLeases}, wire.Parts{Most: quota.MaxLeases}}
	if err = batchBody.read(c, &lists); err != nil {
		return err
	}
	if request.Take, err = decodeEntries[quota.LeaseRequest]("take", &lists.Take); err != nil {
		return err
	}
	if request.Return, err = decodeEntries[quota.LeaseReturn]("return", &lists.Return); err != nil {
		return err
	}
	leases, err := a.Quota.Lease(c.Request.Context(), caller, request.Take, request.Return)
	return answer(c, http.StatusOK, leasesAnswer{leases}, err)
}

// decodeEntries looks at a list's length first, so that a body of many tiny entries takes no memory.
func decodeEntries[T any](name string, list *wire.Parts) ([]T, error) {
	if list.Count > list.Most {
		return nil, fault.New(fault.TooLarge, "%s has %d entries; it may have at most %d", name, list.Count, list.Most)
	}
	entries := make([]T, list.Count)
	for i, text := range list.Kept {
		if err := wire.DecodePart(text, &entries[i]); err != nil {
			return nil, fault.Within(err, fmt.Sprintf("/%s/%d", name, i), fmt.Sprintf("%s[%d]", name, i))
		}
	}
	return entries, nil
}
