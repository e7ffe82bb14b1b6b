package plan

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Endpoint is a path or a plain name.
type Endpoint struct {
	// spelling is the clean path.
	spelling
	// written is the path as it was sent, but decoded as the clean path is. Or it is the plain name.
	written string
	// readings are the paths that different apps take it for, the clean one among them. A rule counts the
	// first that it fits. They are nil if all apps agree, as they do on nearly every path.
	readings []spelling
	// dotted says that some reading has a . or .. segment, so apps may not even agree on how the path begins.
	dotted bool
}

// spelling is one way to read an endpoint.
type spelling struct {
	// cased is the path, in which only % and a / inside a segment are escaped. It is empty for a plain name.
	cased string
	// key is what is matched and counted: cased in lower case, or the plain name.
	key string
}

var (
	urlOrigin = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*`)
	// Some servers take an escaped slash or a backslash for a slash.
	slashes = strings.NewReplacer("%2F", "/", `\`, "/")
)

// ParseEndpoint reduces a path or a full URL to its path. Any other text is a plain name.
func ParseEndpoint(text string) Endpoint {
	e := parseCleanEndpoint(text)
	if e.cased != "" && (hasSeparators(e.written) || hasDotSegment(e.written)) {
		e.readings = readingsOf(e.written, e.cased)
		e.dotted = slices.ContainsFunc(e.readings, func(s spelling) bool { return hasDotSegment(s.cased) })
	}
	return e
}

func parseCleanEndpoint(text string) Endpoint {
	text = strings.TrimSpace(text)
	rawPath, ok := pathOf(text)
	if !ok {
		return Endpoint{spelling: spelling{key: text}, written: text}
	}
	rawPath, _, _ = strings.Cut(rawPath, "?")
	rawPath, _, _ = strings.Cut(rawPath, "#")
	written := decodePath(rawPath)
	return Endpoint{spelling: spellingOf(path.Clean(written)), written: written}
}

func spellingOf(cased string) spelling { return spelling{cased, strings.ToLower(cased)} }

func pathOf(text string) (string, bool) {
	if strings.HasPrefix(text, "/") {
		return text, true
	}
	if !strings.Contains(text, "://") {
		return "", false
	}
	origin := urlOrigin.FindString(text)
	return "/" + strings.TrimPrefix(text[len(origin):], "/"), origin != ""
}

// decodePath leaves an escaped slash escaped, so that it cannot climb out of its segment.
func decodePath(rawPath string) string {
	if !strings.Contains(rawPath, "%") {
		return rawPath
	}
	var decoded strings.Builder
	decoded.Grow(len(rawPath))
	for i := 0; i < len(rawPath); i++ {
		char, escaped := escapeAt(rawPath, i)
		switch {
		case char == '%':
			decoded.WriteString("%25")
		case char == '/' && escaped:
			decoded.WriteString("%2F")
		default:
			decoded.WriteByte(char)
		}
		if escaped {
			i += 2
		}
	}
	return decoded.String()
}

// escapeAt returns the byte at i or, if a well-formed escape starts there, the byte that it stands for.
func escapeAt(text string, i int) (char byte, escaped bool) {
	const hexDigits = "0123456789abcdefABCDEF"
	if text[i] != '%' || i+3 > len(text) || strings.Trim(text[i+1:i+3], hexDigits) != "" {
		return text[i], false
	}
	number, _ := strconv.ParseUint(text[i+1:i+3], 16, 8)
	return byte(number), true
}

// hasSeparators reports whether a decoded path has something at which only some apps end a segment.
func hasSeparators(path string) bool {
	return strings.IndexByte(path, ';') >= 0 || strings.IndexByte(path, '\\') >= 0 || strings.Contains(path, "%2F")
}

func hasDotSegment(path string) bool {
	return strings.Contains(path, "/.") && (strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../"))
}

// readingsOf makes each of three choices both ways: whether to resolve . and .., whether to split at %2F
// and \, and whether to drop ;parameters.
func readingsOf(written, cleanPath string) []spelling {
	readings := []spelling{firstReading(cleanPath)}
	split := slashes.Replace(written)
	texts := slices.Compact([]string{dropParameters(written), written, dropParameters(split), split})
	for _, clean := range []func(string) string{path.Clean, dropEmptySegments} {
		for _, text := range texts {
			if reading := spellingOf(clean(text)); !slices.Contains(readings, reading) {
				readings = append(readings, reading)
			}
		}
	}
	return readings
}

// firstReading drops parameters, or /login;1 and /login;2 would each get a counter. It keeps them where
// that would uncover dots, or /orgs/acme/..;/other could count as any org that the caller makes up.
func firstReading(cleanPath string) spelling {
	bare := dropParameters(cleanPath)
	if hasDotSegment(bare) {
		return spellingOf(cleanPath)
	}
	return spellingOf(path.Clean(bare))
}

func dropParameters(path string) string {
	segments := strings.Split(path, "/")
	for i := range segments {
		segments[i], _, _ = strings.Cut(segments[i], ";")
	}
	return strings.Join(segments, "/")
}

func dropEmptySegments(path string) string {
	return "/" + strings.Join(strings.FieldsFunc(path, func(r rune) bool { return r == '/' }), "/")
}

// String returns the clean path or the name.
func (e Endpoint) String() string { return e.key }

// Cased is String, but with a path in the case in which it was sent.
func (e Endpoint) Cased() string { return cmp.Or(e.cased, e.key) }

// Written is Cased, but with the dots and slashes that were sent.
func (e Endpoint) Written() string { return e.written }

// AsSent is valid UTF-8 that ParseEndpoint reads as this same endpoint.
func (e Endpoint) AsSent() string {
	if e.cased == "" {
		return e.written
	}
	var text strings.Builder
	for rest := e.written; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r == '?' || r == '#' || r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r) {
			text.WriteString(url.PathEscape(rest[:size]))
		} else {
			text.WriteRune(r)
		}
		rest = rest[size:]
	}
	return text.String()
}

// GoString is part of the fingerprint of a check with an idempotency key. Nodes of different releases
// compare those, so the text cannot change.
func (e Endpoint) GoString() string {
	return fmt.Sprintf("plan.Endpoint{cased:%q, key:%q}", e.cased, e.key)
}

// segment returns one decoded segment in its own case, or "" if the path has no such segment.
func (s *spelling) segment(index int) string {
	for segment := range strings.SplitSeq(strings.TrimPrefix(s.cased, "/"), "/") {
		if index--; index < 0 {
			return unescape(segment)
		}
	}
	return ""
}

// unescape takes text whose escapes are all well-formed.
func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return plain
}
