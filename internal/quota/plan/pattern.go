package plan

import (
	"slices"
	"strings"
)

// pattern matches endpoints.
type pattern struct {
	// key is a plain name, or the clean path in lower case with anyRest and restOfSegment for its wildcards.
	key string
	// written is the key in the author's own case, and with their final slash.
	written string
	// captures are sorted by name.
	captures []capture
}

// capture is a {name}, and the index of its segment.
type capture struct {
	name    string
	segment int
}

// escapeMarks keeps a decoded %FE or %FF from passing for a wildcard. A key needs no such care, because
// lowering its case replaces every byte that is not UTF-8.
var escapeMarks = strings.NewReplacer(anyRest, "%FE", restOfSegment, "%FF")

func parsePattern(text string) (pattern, error) {
	endpoint := parseCleanEndpoint(text)
	switch {
	case endpoint.key == "" || len(text) > MaxEndpointSize:
		return pattern{}, badValue(text, "must be a path or a name, of at most 8 KiB")
	case endpoint.cased == "" && strings.ContainsAny(text, "*{"):
		return pattern{}, badValue(text, "has a wildcard, which works only in a path: start it with /")
	case endpoint.cased != "" && strings.ContainsAny(text, "?#"):
		return pattern{}, badValue(text, "has a query or a fragment, which are no part of an endpoint: send such values as attrs")
	}
	p := pattern{key: endpoint.key, written: escapeMarks.Replace(endpoint.Cased())}
	if strings.ContainsAny(endpoint.cased, "*{}") || strings.Contains(endpoint.cased, "/:") {
		if problem := p.readWildcards(endpoint); problem != "" {
			return pattern{}, badValue(text, "%s", problem)
		}
	}
	if len(endpoint.cased) > 1 && strings.HasSuffix(endpoint.written, "/") && !strings.HasSuffix(p.written, anyRest) {
		p.written += "/"
	}
	return p, nil
}

func (p *pattern) readWildcards(endpoint Endpoint) (problem string) {
	if problem = p.readCaptures(endpoint.cased); problem != "" {
		return problem
	}
	p.key = markWildcards(endpoint.key)
	if p.written = p.key; endpoint.cased != endpoint.key {
		p.written = markWildcards(escapeMarks.Replace(endpoint.cased))
	}
	return ""
}

// readCaptures refuses what looks like a wildcard but is none, since it would silently match nothing.
func (p *pattern) readCaptures(path string) (problem string) {
	if count := strings.Count(path, "/{"); count > 0 {
		p.captures = make([]capture, 0, count)
	}
	index, last := 0, strings.Count(path, "/")-1
	for segment := range strings.SplitSeq(path[1:], "/") {
		switch {
		case segment == "**" && index < last:
			return "may have ** only at its end"
		case isCapture(segment):
			p.captures = append(p.captures, capture{segment[1 : len(segment)-1], index})
		case segment != "**" && strings.ContainsAny(strings.TrimSuffix(segment, "*"), "*{}"):
			return "may have * only at the end of a segment, and ** or {name} only as a whole segment"
		case strings.HasPrefix(segment, ":"):
			return "must write a parameter as {name}, not :name"
		}
		index++
	}
	slices.SortFunc(p.captures, func(a, b capture) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(p.captures); i++ {
		if name := p.captures[i].name; name == p.captures[i-1].name {
			return "captures {" + name + "} twice"
		}
	}
	return ""
}

func isCapture(segment string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	last := len(segment) - 1
	return last > 1 && last-1 <= maxLabelLength && segment[0] == '{' && segment[last] == '}' && strings.Trim(segment[1:last], letters) == ""
}

// markWildcards takes a path that readCaptures has passed.
func markWildcards(path string) string {
	var key strings.Builder
	key.Grow(len(path))
	for segment := range strings.SplitSeq(path[1:], "/") {
		if segment == "**" {
			key.WriteString(anyRest)
			continue
		}
		key.WriteByte('/')
		if start := strings.IndexAny(segment, "*{"); start >= 0 {
			key.WriteString(segment[:start])
			segment = restOfSegment
		}
		key.WriteString(segment)
	}
	return key.String()
}

func (p *pattern) matches(endpoint *spelling) bool {
	if endpoint.cased == "" {
		return p.key == endpoint.key && firstWildcard(p.key) < 0
	}
	return fitsKey(p.key, endpoint.key)
}

// fitsAsWritten escapes the path only when it must, which is almost never.
func (p *pattern) fitsAsWritten(path string) bool {
	return fitsKey(p.written, path) || firstWildcard(path) >= 0 && fitsKey(p.written, escapeMarks.Replace(path))
}

func fitsKey(key, path string) bool {
	for {
		wildcard := firstWildcard(key)
		if wildcard < 0 {
			return key == path
		}
		rest, ok := strings.CutPrefix(path, key[:wildcard])
		end := segmentEnd(rest)
		if !ok || key[wildcard] == anyRest[0] {
			return ok && end == 0
		}
		if wholeSegment := key[wildcard-1] == '/'; wholeSegment && end == 0 {
			return false
		}
		key, path = key[wildcard+1:], rest[end:]
	}
}

// generalise names a matching endpoint with {name} for each captured segment, so that all ids count
// as one endpoint.
func (p *pattern) generalise(endpoint *spelling) string {
	if p == nil || len(p.captures) == 0 {
		return endpoint.key
	}
	segments := strings.Split(endpoint.key, "/")
	for _, c := range p.captures {
		segments[c.segment+1] = "{" + c.name + "}"
	}
	return strings.Join(segments, "/")
}

// capture gives the segment that holds an attr.
func (p *pattern) capture(name string) (index int, ok bool) {
	if p == nil {
		return 0, false
	}
	i, ok := slices.BinarySearchFunc(p.captures, name, func(c capture, name string) int { return strings.Compare(c.name, name) })
	if !ok {
		return 0, false
	}
	return p.captures[i].segment, true
}
