package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Limits of a plan.
const (
	MaxRules       = 64
	MaxOverrides   = 10_000
	maxMessageSize = 1024
	maxLabelLength = 128
	minPeriod      = 10 * time.Millisecond
)

const nameRule = "1 to 64 lower-case letters, digits, - or _"

var validName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

// validLabel is for attrs and units. The tenant's code names them, so their alphabet is wider.
func validLabel(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= maxLabelLength && strings.Trim(name, " ") == name &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.C, r) })
}

// ValidName reports whether name can be a plan's or a rule's. Such a name is safe in a header.
func ValidName(name string) bool { return validName.MatchString(name) }

// invalid describes a bad value of a field of the object at hand.
func invalid(field, format string, args ...any) error {
	return fault.At(pointerTo(field), "%s %s", field, fmt.Sprintf(format, args...))
}

// within places a failure of the value at field.
func within(err error, field string) error {
	if err == nil {
		return nil
	}
	return fault.Within(err, pointerTo(field), field)
}

// withinItem places a failure of one item of the list at field.
func withinItem(err error, field string, index int) error {
	if err == nil {
		return nil
	}
	return fault.Within(err, fmt.Sprintf("%s/%d", pointerTo(field), index), fmt.Sprintf("%s[%d]", field, index))
}

// withinMember places a failure of one member of the map at field.
func withinMember(err error, field, name string) error {
	return fault.Within(err, pointerTo(field)+pointerTo(name), field+"."+wire.Excerpt(name))
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// pointerTo is one step of a JSON Pointer. An attr's name may hold the characters that need escaping.
func pointerTo(name string) string { return "/" + pointerEscaper.Replace(name) }

// badValue describes a bad value whose place the caller adds.
func badValue(value, format string, args ...any) error {
	return fault.At("", "%q %s", wire.Excerpt(value), fmt.Sprintf(format, args...))
}

// The checks below pass a value that was left out.

func between[T wire.Count | wire.Duration | float64](field string, value *T, low, high T) error {
	if value != nil && (*value < low || *value > high) {
		return invalid(field, "must be from %v to %v", low, high)
	}
	return nil
}

func oneOf(field, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return invalid(field, "must be %s, not %q", strings.Join(choices, " or "), wire.Excerpt(value))
	}
	return nil
}

func required[T any](field string, value *T) error {
	if value == nil {
		return invalid(field, "is required")
	}
	return nil
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
