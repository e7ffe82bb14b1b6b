package client

import (
	"errors"
	"fmt"
	"net/http"
)

// Problem is a call that Headgate refused, or that the client knew it would refuse. Find it with [errors.As].
type Problem struct {
	// Type is "urn:headgate:problem:" and a name, such as invalid, unauthenticated, overloaded or tenant-ceiling.
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the cause and the field.
	Detail string `json:"detail"`
	// Pointer locates the field, as a JSON Pointer.
	Pointer string `json:"pointer"`
}

func (p *Problem) Error() string { return fmt.Sprintf("headgate: %s (%d)", p.Detail, p.Status) }

const problemPrefix = "urn:headgate:problem:"

func invalid(detail string) *Problem {
	return &Problem{Type: problemPrefix + "invalid", Title: "Invalid input", Status: http.StatusBadRequest, Detail: detail}
}

func tooLarge(detail string) *Problem {
	return &Problem{Type: problemPrefix + "too-large", Title: "Too large", Status: http.StatusRequestEntityTooLarge, Detail: detail}
}

func unauthenticated(detail string) *Problem {
	return &Problem{Type: problemPrefix + "unauthenticated", Title: "Not authenticated", Status: http.StatusUnauthorized, Detail: detail}
}

// statusOf is 0 for an error that is no Problem.
func statusOf(err error) int {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status
	}
	return 0
}

// noAnswer is a call that did not get through to Headgate and back.
type noAnswer struct{ cause error }

func (e noAnswer) Error() string { return "headgate: no answer: " + e.cause.Error() }
func (e noAnswer) Unwrap() error { return e.cause }

// isOutage tells the errors that may fail open from those that are the caller's doing.
func isOutage(err error) bool {
	_, silent := errors.AsType[noAnswer](err)
	problem, refused := errors.AsType[*Problem](err)
	return silent || refused && (problem.Status >= http.StatusInternalServerError || problem.Type == problemPrefix+"overloaded")
}
