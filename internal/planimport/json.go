package planimport

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(/[/*]|\[?\s*\{\s*["/]|\[\s*/)`)
	jsonToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|$)`)
)

// jsonAsYAML lets the YAML parser, which keeps lines and forgives final commas, read JSON. That parser knows neither \/ nor
// surrogate pairs, nor the comments that Sentinel allows. Any other text is returned as it is.
func jsonAsYAML(text string) string {
	if !jsonStart.MatchString(text) {
		return text
	}
	return jsonToken.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] != '"' {
			return strings.Repeat("\n", strings.Count(token, "\n"))
		}
		if value, err := jsontext.AppendUnquote(nil, token); err == nil {
			return strconv.Quote(string(value))
		}
		return token
	})
}
