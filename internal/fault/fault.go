// Package fault describes failures that a caller can act on. Transports map each Kind to a status;
// any other error is a bug or an outage, and its text is not for callers.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind says what the caller should do about a failure.
type Kind int

// The kinds of failure. The zero Kind stands for an error that is no fault of this package.
const (
	Invalid         Kind = iota + 1 // the input is wrong
	Unauthenticated                 // the credential is missing, unknown or ended
	Forbidden                       // the credential is good but may not do this
	NotFound                        // no such object for this tenant
	Conflict                        // the input is fine but the current state rules it out
	Stale                           // the object changed since the caller read it
	TooLarge                        // the input is past a size limit
	Throttled                       // too many attempts
	Unavailable                     // a store that the call needs is down
	Overloaded                      // load was shed
	Ceiling                         // the tenant has reached a ceiling that the operator set
)

// Error is a failure whose Detail is safe to show to the caller.
type Error struct {
	Kind   Kind
	Detail string
	// Pointer locates the offending input as a JSON Pointer, such as /rules/2/limit. It may be empty.
	Pointer    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// New returns a failure of the given kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// At returns an Invalid failure of the input at pointer. The text must name the field too.
func At(pointer, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Pointer: pointer, Detail: fmt.Sprintf(format, args...)}
}

// Within places the failure of a nested value in its parent, by prefixing its pointer and its text.
// Nil and other errors pass through.
func Within(err error, pointer, label string) error {
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	outer := *inner
	outer.Pointer = pointer + inner.Pointer
	outer.Detail = label + ": " + inner.Detail
	return &outer
}

// KindOf returns the Kind of err, or zero.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return 0
}
