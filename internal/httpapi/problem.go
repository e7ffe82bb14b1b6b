package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
)

const problemType = "urn:headgate:problem:"

// Problem is an error, as RFC 9457 has it.
type Problem struct {
	Type   string `json:"type" validate:"required" example:"urn:headgate:problem:invalid"`
	Title  string `json:"title" validate:"required"`
	Status int    `json:"status" validate:"required"`
	// Names the cause and the field.
	Detail string `json:"detail" validate:"required"`
	// The field, as a JSON Pointer into the request's body.
	Pointer string `json:"pointer,omitzero" example:"/rules/0/limit"`
} // @name Problem

var problems = map[fault.Kind]Problem{
	0:                     {Type: "internal", Title: "Internal error", Status: http.StatusInternalServerError},
	fault.Invalid:         {Type: "invalid", Title: "Invalid input", Status: http.StatusBadRequest},
	fault.Unauthenticated: {Type: "unauthenticated", Title: "Not authenticated", Status: http.StatusUnauthorized},
	fault.Forbidden:       {Type: "forbidden", Title: "Not permitted", Status: http.StatusForbidden},
	fault.NotFound:        {Type: "not-found", Title: "Not found", Status: http.StatusNotFound},
	fault.Conflict:        {Type: "conflict", Title: "Conflict", Status: http.StatusConflict},
	fault.Stale:           {Type: "stale", Title: "Changed meanwhile", Status: http.StatusPreconditionFailed},
	fault.TooLarge:        {Type: "too-large", Title: "Too large", Status: http.StatusRequestEntityTooLarge},
	fault.Throttled:       {Type: "too-many-attempts", Title: "Too many attempts", Status: http.StatusTooManyRequests},
	fault.Unavailable:     {Type: "unavailable", Title: "Store unavailable", Status: http.StatusServiceUnavailable},
	fault.Ceiling:         {Type: "tenant-ceiling", Title: "Tenant ceiling reached", Status: http.StatusServiceUnavailable},
	fault.Overloaded:      {Type: "overloaded", Title: "Overloaded", Status: http.StatusServiceUnavailable},
}

// problemOf logs an error that is no fault, and keeps its text from the caller.
func (a *api) problemOf(c *gin.Context, err error) (Problem, time.Duration) {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok {
		a.Logger.Error("a request failed", "method", c.Request.Method, "route", c.FullPath(), "error", err)
		failure = &fault.Error{Detail: "something went wrong on the server; its log has the cause"}
	}
	problem := problems[failure.Kind]
	problem.Type, problem.Detail, problem.Pointer = problemType+problem.Type, failure.Detail, failure.Pointer
	return problem, failure.RetryAfter
}

func (a *api) fail(c *gin.Context, err error) {
	problem, retryAfter := a.problemOf(c, err)
	switch problem.Status {
	case http.StatusUnauthorized:
		c.Header("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.Header("Retry-After", strconv.FormatInt(max(seconds(retryAfter), 1), 10))
	}
	writeProblem(c, problem)
}

func (a *api) recovered(c *gin.Context, cause any) {
	a.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
}

func writeProblem(c *gin.Context, problem Problem) {
	_ = write(c, problem.Status, problemJSON, problem) // a Problem always encodes
}

// seconds rounds up.
func seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
