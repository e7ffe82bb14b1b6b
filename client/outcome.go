package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// Outcome is what a middleware does with a request.
type Outcome struct {
	// Status is 200 if the request goes ahead. If not, it is the HTTP status to refuse it with.
	Status int
	// Message says why it is refused, in words fit for the end user.
	Message  string
	Decision Decision
	// Err is set if the check failed, or the request's context ended before its turn.
	Err error
}

var refusals = map[Reason]Outcome{
	RateLimited:      {Status: http.StatusTooManyRequests, Message: "too many requests"},
	CostExceedsLimit: {Status: http.StatusTooManyRequests, Message: "the request costs more than its limit allows"},
	Denied:           {Status: http.StatusForbidden, Message: "access is denied"},
	Disabled:         {Status: http.StatusForbidden, Message: "access is disabled"},
	Banned:           {Status: http.StatusTooManyRequests, Message: "too many requests; access is blocked for a while"},
	CircuitOpen:      {Status: http.StatusTooManyRequests, Message: "the service is failing, and is given time to recover"},
	Queued:           {Status: http.StatusTooManyRequests, Message: "you are in the queue; ask again to keep your place"},
	QueueFull:        {Status: http.StatusTooManyRequests, Message: "the queue is full"},
	HandoffFailed:    {Status: http.StatusServiceUnavailable, Message: "the request could not be accepted; try again"},
}

// conclude logs what the end user is not told. If the key is theirs, a wrong one is their mistake.
func (c *Client) conclude(decision Decision, err error, usersKey bool) Outcome {
	if decision.Failure != nil {
		c.warn("headgate: checks are not being decided", decision.Failure)
	}
	outcome := Outcome{Status: http.StatusOK, Decision: decision, Err: err}
	switch {
	case err != nil:
		outcome.Status, outcome.Message = explain(err, usersKey)
	case !decision.Allowed:
		refusal := refusals[decision.Reason]
		outcome.Status = cmp.Or(refusal.Status, http.StatusServiceUnavailable)
		outcome.Message = cmp.Or(decision.Message, refusal.Message, "the rate limiter is unavailable")
	}
	if outcome.Status == http.StatusInternalServerError {
		c.warn("headgate: a check failed", err)
	}
	return outcome
}

func explain(err error, usersKey bool) (status int, message string) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return http.StatusServiceUnavailable, "the request ended before its turn"
	}
	if problem, ok := errors.AsType[*Problem](err); ok {
		switch {
		case problem.Status == http.StatusBadRequest, problem.Status == http.StatusRequestEntityTooLarge:
			return http.StatusBadRequest, problem.Detail
		case problem.Status == http.StatusConflict:
			return http.StatusConflict, problem.Detail
		case problem.Status == http.StatusUnauthorized && usersKey:
			return http.StatusUnauthorized, "the API key is missing or not valid"
		}
	}
	return http.StatusInternalServerError, "the rate limiter is not set up correctly"
}

// Refuse writes the default response to a refused request: its status and an RFC 9457 problem.
// For a visitor in a queue, that has position and estimated_wait_ms.
func (o Outcome) Refuse(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(o.Status)
	problem := map[string]any{"title": http.StatusText(o.Status), "status": o.Status, "detail": o.Message}
	if o.Decision.Position > 0 {
		problem["position"] = o.Decision.Position
	}
	if o.Decision.EstimatedWait > 0 {
		problem["estimated_wait_ms"] = o.Decision.EstimatedWait.Milliseconds()
	}
	_ = json.NewEncoder(w).Encode(problem) // fails only if the end user has gone
}
