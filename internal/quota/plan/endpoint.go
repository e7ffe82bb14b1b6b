package plan

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Endpoint is a path in its one spelling, or a plain name.
type Endpoint struct {
	// cased is the clean path, in which only % and a / inside a segment are escaped. It is empty for
	// a plain name.
	cased string
	// key is what is matched and counted: cased in lower case, or the plain name.
	key string
}

var (
	urlOrigin      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*`)
	percentEscape  = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	segmentEscaper = strings.NewReplacer("%", "%25", "/", "%2F")
)

// ParseEndpoint reduces a path or a full URL to its path. Any other text is a plain name.
func ParseEndpoint(text string) Endpoint {
	text = strings.TrimSpace(text)
	rawPath, ok := pathOf(text)
	if !ok {
		return Endpoint{key: text}
	}
	if end := strings.IndexAny(rawPath, "?#"); end >= 0 {
		rawPath = rawPath[:end]
	}
	cased := path.Clean(decodeSegments(rawPath))
	return Endpoint{cased: cased, key: strings.ToLower(cased)}
}

func pathOf(text string) (string, bool) {
	if strings.HasPrefix(text, "/") {
		return text, true
	}
	origin := urlOrigin.FindString(text)
	return "/" + text[len(origin):], origin != ""
}

// decodeSegments splits before it decodes, so that an escaped slash cannot climb out of its segment.
func decodeSegments(rawPath string) string {
	if !strings.Contains(rawPath, "%") {
		return rawPath
	}
	segments := strings.Split(rawPath, "/")
	for i, segment := range segments {
		segments[i] = segmentEscaper.Replace(percentEscape.ReplaceAllStringFunc(segment, unescape))
	}
	return strings.Join(segments, "/")
}

// unescape takes text whose escapes are all well-formed.
func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return plain
}

// String returns the clean path or the name.
func (e Endpoint) String() string { return e.key }

// Cased is String, but with a path in the case in which it was sent.
func (e Endpoint) Cased() string { return cmp.Or(e.cased, e.key) }

// segment returns one decoded segment in its own case, or "" if the path has no such segment.
func (e Endpoint) segment(index int) string {
	for segment := range strings.SplitSeq(strings.TrimPrefix(e.cased, "/"), "/") {
		if index--; index < 0 {
			return unescape(segment)
		}
	}
	return ""
}
