package wire

import (
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/headgate-quota/headgate/internal/fault"
)

// explain restates a decoder's error in the caller's terms: a field and what it must be, not a Go type.
func explain(err error) *fault.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(syntax)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainValue(semantic)
	}
	return fault.At("", "the body is not valid JSON: %v", err)
}

func explainSyntax(err *jsontext.SyntacticError) *fault.Error {
	pointer := string(err.JSONPointer)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.At(pointer, "%s is given twice", fieldName(err.JSONPointer))
	case errors.Is(err, io.ErrUnexpectedEOF) && err.ByteOffset == 0:
		return fault.At("", "the body is empty: send a JSON object")
	}
	return fault.At(pointer, "the body is not valid JSON: %v at byte %d", err.Err, err.ByteOffset)
}

func explainValue(err *json.SemanticError) *fault.Error {
	pointer, field := string(err.JSONPointer), fieldName(err.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return fault.At(pointer, "unknown field %q", field)
	}
	if want, ok := errors.AsType[expectation](err); ok {
		return fault.At(pointer, "%s must be %s", field, string(want))
	}
	return fault.At(pointer, "%s must be %s", field, describe(err.GoType))
}

// expectation is how this package's types say what they would have accepted.
type expectation string

func (e expectation) Error() string { return "must be " + string(e) }

// fieldName spells /rules/2/limit as rules[2].limit.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + Excerpt(token))
		}
	}
	if name.Len() == 0 {
		return "the body"
	}
	return strings.TrimPrefix(name.String(), ".")
}

func describe(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	if t == reflect.TypeFor[time.Time]() {
		return `an RFC 3339 time, such as "2027-06-01T00:00:00Z"`
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// Excerpt shortens a caller's text for quoting in an error.
func Excerpt(text string) string { return Shorten(text, 80) }

// Shorten cuts text that has more than longest bytes, between two characters, and adds an ellipsis.
func Shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
