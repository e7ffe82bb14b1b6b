package httpapi

import (
	"bytes"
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
	quota.Banned:           http.StatusTooManyRequests,
	quota.CircuitOpen:      http.StatusTooManyRequests,
	quota.Queued:           http.StatusTooManyRequests,
	quota.QueueFull:        http.StatusTooManyRequests,
	quota.HandoffFailed:    http.StatusServiceUnavailable,
	quota.Denied:           http.StatusForbidden,
	quota.Disabled:         http.StatusForbidden,
	quota.StoreUnavailable: http.StatusServiceUnavailable,
}

// @Summary		Ask whether a request may go ahead
// @Description	Every rule that applies is decided and charged in one atomic step. A rejected check charges nothing.
// @ID			check
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		check	body		quota.Check		false	"The request"
// @Success		200		{object}	quota.Decision	"Allowed. With wait_ms, wait that long first"
// @Failure		403		{object}	quota.Decision	"Denied, or the key is disabled"
// @Failure		429		{object}	quota.Decision	"Rejected by a rule"
// @Failure		503		{object}	quota.Decision	"The counter store is down and the plan says deny, or the hand-off failed; or a problem"
// @Header		200,429	{string}	RateLimit				"The room left under the top-level rule"
// @Header		200,429	{string}	RateLimit-Policy		"The top-level rule's limit"
// @Header		200,429	{integer}	X-RateLimit-Limit		"The top-level rule's capacity"
// @Header		200,429	{integer}	X-RateLimit-Remaining	"The room left"
// @Header		200,429	{integer}	X-RateLimit-Reset		"When the counter is whole, in epoch seconds"
// @Header		403,429	{integer}	Retry-After				"Seconds, rounded up"
// @Failure		default	{object}	Problem
// @Router		/v1/check [post]
func (a *api) check(c *gin.Context, caller catalog.Caller) error {
	var check quota.Check
	if err := checkBody.read(c, &check); err != nil {
		return err
	}
	check.FromClient = true
	decision, err := a.Quota.Check(c.Request.Context(), caller, &check)
	if err != nil {
		return err
	}
	return a.writeDecision(c, statusOfReason[decision.Reason], decision)
}

// @Summary		Charge usage that has happened already
// @Description	Charges whatever the limits say. What goes past a limit and the credits is overage. An idempotency_key holds for 24 hours.
// @ID			record
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		check	body		quota.Check		false	"The request, and what it has used"
// @Success		200		{object}	quota.Recorded
// @Failure		403		{object}	quota.Decision	"The key may not be used"
// @Failure		429		{object}	quota.Decision	"A price comes to more than 10^12"
// @Failure		503		{object}	quota.Decision	"The counter store is down; or a problem"
// @Failure		default	{object}	Problem
// @Router		/v1/record [post]
func (a *api) record(c *gin.Context, caller catalog.Caller) error {
	var check quota.Check
	if err := checkBody.read(c, &check); err != nil {
		return err
	}
	recorded, decision, err := a.Quota.Record(c.Request.Context(), caller, check)
	if err == nil && recorded == nil {
		return a.writeDecision(c, statusOfReason[decision.Reason], decision)
	}
	return answer(c, http.StatusOK, recorded, err)
}

// @Summary		Leave a waiting room
// @Description	Gives up the visitor's seat, or place in the queue, in each waiting room that applies to the check.
// @ID			leave
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		check	body		quota.Check		true	"The same check that let the visitor in"
// @Success		200		{object}	quota.Left
// @Failure		default	{object}	Problem
// @Router		/v1/leave [post]
func (a *api) leave(c *gin.Context, caller catalog.Caller) error {
	var check quota.Check
	if err := checkBody.read(c, &check); err != nil {
		return err
	}
	left, err := a.Quota.Leave(c.Request.Context(), caller, &check)
	return answer(c, http.StatusOK, left, err)
}

type batchRequest struct {
	// Up to 1,000.
	Checks []quota.Check `json:"checks" validate:"required"`
} // @name BatchRequest

type batchAnswer struct { //nolint:unused // describes, for swag, what encodeBatch writes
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
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		batch	body		batchRequest	true	"The checks"
// @Success		200		{object}	batchAnswer
// @Failure		default	{object}	Problem
// @Router		/v1/check/batch [post]
func (a *api) checkBatch(c *gin.Context, caller catalog.Caller) error {
	batch, answers, err := readBatch(c)
	if err != nil {
		return err
	}
	if err := a.Quota.Batch(c.Request.Context(), caller, batch.Checks, answers); err != nil {
		return err
	}
	return writeWith(c, http.StatusOK, plainJSON, func(to *bytes.Buffer) error { return a.encodeBatch(c, to, answers) })
}

// encodeBatch writes a batchAnswer.
func (a *api) encodeBatch(c *gin.Context, to *bytes.Buffer, answers []quota.Answer) error {
	to.WriteString(`{"decisions":[`)
	for i, one := range answers {
		if i > 0 {
			to.WriteByte(',')
		}
		if one.Err == nil {
			encodeDecision(to, one.Decision)
			continue
		}
		problem, _ := a.problemOf(c, one.Err)
		if err := wire.EncodeTo(to, batchEntry{Error: &problem}); err != nil {
			return err
		}
	}
	to.WriteString("]}")
	return nil
}

func encodeDecision(to *bytes.Buffer, decision *quota.Decision) {
	to.Write(decision.AppendJSON(to.AvailableBuffer()))
}

func (a *api) writeDecision(c *gin.Context, status int, decision *quota.Decision) error {
	decision.AddHeaders(c.Writer.Header(), a.Now())
	return writeWith(c, status, plainJSON, func(to *bytes.Buffer) error {
		encodeDecision(to, decision)
		return nil
	})
}

// readBatch decodes each check by itself, so that a bad one fails alone.
func readBatch(c *gin.Context) (batch batchRequest, answers []quota.Answer, err error) {
	raw := struct {
		Checks wire.Parts `json:"checks"`
	}{wire.Parts{Most: quota.MaxBatch}}
	switch err := batchBody.read(c, &raw); {
	case err != nil:
		return batch, nil, err
	case raw.Checks.Kept == nil:
		return batch, nil, fault.At("/checks", "checks is required")
	case raw.Checks.Count > quota.MaxBatch:
		return batch, nil, fault.New(fault.TooLarge, "checks has %d entries; a batch may have at most 1,000", raw.Checks.Count)
	}
	batch.Checks, answers = make([]quota.Check, raw.Checks.Count), make([]quota.Answer, raw.Checks.Count)
	for i, text := range raw.Checks.Kept {
		if int64(len(text)) > checkBody.limit {
			answers[i].Err = fault.New(fault.TooLarge, "%s", checkBody.tooLarge)
		} else {
			answers[i].Err = wire.DecodePart(text, &batch.Checks[i])
			batch.Checks[i].FromClient = true
		}
	}
	return batch, answers, nil
}
