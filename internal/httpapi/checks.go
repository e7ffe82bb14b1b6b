package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

var statusOfReason = map[quota.Reason]int{
	"":                     http.StatusOK,
	quota.RateLimited:      http.StatusTooManyRequests,
	quota.CostExceedsLimit: http.StatusTooManyRequests,
	quota.Denied:           http.StatusForbidden,
}

// @Summary		Ask whether a request may go ahead
// @Description	Every rule that applies is decided and charged in one atomic step. A rejected check charges nothing.
// @ID			check
// @Tags		checks
// @Security	APIKey
// @Param		check	body		quota.Check		false	"The request"
// @Success		200		{object}	quota.Decision	"Allowed. With wait_ms, wait that long first"
// @Failure		403		{object}	quota.Decision	"On the plan's deny list"
// @Failure		429		{object}	quota.Decision	"Rejected by a rule"
// @Header		200,429	{string}	RateLimit				"The room left under the top-level rule"
// @Header		200,429	{string}	RateLimit-Policy		"The top-level rule's limit"
// @Header		200,429	{integer}	X-RateLimit-Limit		"The top-level rule's capacity"
// @Header		200,429	{integer}	X-RateLimit-Remaining	"The room left"
// @Header		200,429	{integer}	X-RateLimit-Reset		"When the counter is whole, in epoch seconds"
// @Header		429		{integer}	Retry-After				"Seconds, rounded up"
// @Failure		default	{object}	Problem
// @Router		/v1/check [post]
func (a *api) check(c *gin.Context, grant catalog.Grant) error {
	var check quota.Check
	if err := checkBody.read(c, &check); err != nil {
		return err
	}
	decision, err := a.Quota.Check(c.Request.Context(), grant, &check)
	if err != nil {
		return err
	}
	decision.AddHeaders(c.Writer.Header(), a.Now())
	return write(c, statusOfReason[decision.Reason], plainJSON, decision)
}

type batchRequest struct {
	// Up to 1,000.
	Checks []quota.Check `json:"checks" validate:"required"`
} // @name BatchRequest

type batchAnswer struct {
	// A check that was not valid has only an error in its place.
	Decisions []batchEntry `json:"decisions" validate:"required"`
} // @name BatchAnswer

type batchEntry struct {
	*quota.Decision
	Error *Problem `json:"error,omitzero"`
} // @name BatchEntry

// @Summary		Decide many checks
// @Description	The checks are independent, and are decided in order.
// @ID			checkBatch
// @Tags		checks
// @Security	APIKey
// @Param		batch	body		batchRequest	true	"The checks"
// @Success		200		{object}	batchAnswer
// @Failure		default	{object}	Problem
// @Router		/v1/check/batch [post]
func (a *api) checkBatch(c *gin.Context, grant catalog.Grant) error {
	batch, answers, err := readBatch(c)
	if err != nil {
		return err
	}
	if err := a.Quota.Batch(c.Request.Context(), grant, batch.Checks, answers); err != nil {
		return err
	}
	entries := make([]batchEntry, len(answers))
	for i, one := range answers {
		if entries[i].Decision = one.Decision; one.Err != nil {
			problem, _ := a.problemOf(c, one.Err)
			entries[i].Error = &problem
		}
	}
	return write(c, http.StatusOK, plainJSON, batchAnswer{entries})
}

// readBatch decodes each check by itself, so that a bad one fails alone.
func readBatch(c *gin.Context) (batch batchRequest, answers []quota.Answer, err error) {
	var raw struct {
		Checks []wire.Raw `json:"checks"`
	}
	switch err := batchBody.read(c, &raw); {
	case err != nil:
		return batch, nil, err
	case raw.Checks == nil:
		return batch, nil, fault.At("/checks", "checks is required")
	case len(raw.Checks) > quota.MaxBatch:
		return batch, nil, fault.New(fault.TooLarge, "checks has %d entries; a batch may have at most 1,000", len(raw.Checks))
	}
	batch.Checks, answers = make([]quota.Check, len(raw.Checks)), make([]quota.Answer, len(raw.Checks))
	for i, text := range raw.Checks {
		if int64(len(text)) > checkBody.limit {
			answers[i].Err = fault.New(fault.TooLarge, "%s", checkBody.tooLarge)
		} else {
			answers[i].Err = wire.Decode(text, &batch.Checks[i])
		}
	}
	return batch, answers, nil
}
