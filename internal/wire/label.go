package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/headgate-quota/headgate/internal/fault"
)

const maxLabelLength = 200

// Label validates a required name that a person chose, and returns it without stray spaces.
func Label(field, text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", fault.At("/"+field, "%s is required", field)
	case utf8.RuneCountInString(text) > maxLabelLength:
		return "", fault.At("/"+field, "%s must be at most %d characters", field, maxLabelLength)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fault.At("/"+field, "%s must be one line without control characters", field)
	}
	return text, nil
}
