package plan

import (
	"regexp"
	"strings"
)

// pattern matches endpoints.
type pattern struct {
	// literal is the whole of a pattern without wildcards, and empty for any other.
	literal string
	// segments are in lower case, with "" for a wildcard.
	segments []string
	// anyRest says that the pattern ends in /**.
	anyRest bool
	// captures gives the segment of each {name}.
	captures map[string]int
}

var captureSegment = regexp.MustCompile(`^\{([\w.-]{1,128})\}$`)

func parsePattern(text string) (*pattern, error) {
	endpoint := ParseEndpoint(text)
	switch {
	case endpoint.key == "" || len(text) > MaxEndpointSize:
		return nil, badValue(text, "must be a path or a name, of at most 8 KiB")
	case endpoint.cased == "" && strings.ContainsAny(text, "*{"):
		return nil, badValue(text, "has a wildcard, which works only in a path: start it with /")
	case endpoint.cased != "" && strings.ContainsAny(text, "?#"):
		return nil, badValue(text, "has a query or a fragment, which are no part of an endpoint: send such values as attrs")
	case endpoint.cased == "" || !strings.ContainsAny(endpoint.cased, "*{}") && !strings.Contains(endpoint.cased, "/:"):
		return &pattern{literal: endpoint.key}, nil
	}
	p := &pattern{captures: map[string]int{}}
	for segment := range strings.SplitSeq(endpoint.cased[1:], "/") {
		if problem := p.addSegment(segment); problem != "" {
			return nil, badValue(text, "%s", problem)
		}
	}
	return p, nil
}

// addSegment refuses what looks like a wildcard but is none, since it would silently match nothing.
func (p *pattern) addSegment(segment string) (problem string) {
	capture := captureSegment.FindStringSubmatch(segment)
	switch {
	case p.anyRest:
		return "may have ** only at its end"
	case segment == "**":
		p.anyRest = true
	case segment == "*":
		p.segments = append(p.segments, "")
	case capture != nil:
		if _, taken := p.captures[capture[1]]; taken {
			return "captures " + segment + " twice"
		}
		p.captures[capture[1]], p.segments = len(p.segments), append(p.segments, "")
	case strings.ContainsAny(segment, "*{}"):
		return "may have *, ** or {name} only as a whole segment"
	case strings.HasPrefix(segment, ":"):
		return "must write a parameter as {name}, not :name"
	default:
		p.segments = append(p.segments, strings.ToLower(segment))
	}
	return ""
}

func (p *pattern) matches(endpoint Endpoint) bool {
	if p.literal != "" || endpoint.cased == "" {
		return p.literal != "" && p.literal == endpoint.key
	}
	rest := endpoint.key[1:]
	for _, want := range p.segments {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		if segment == "" || want != "" && segment != want {
			return false
		}
	}
	return rest == "" || p.anyRest
}

// generalise names a matching endpoint with {name} for each captured segment, so that all ids count
// as one endpoint.
func (p *pattern) generalise(endpoint Endpoint) string {
	if p == nil || len(p.captures) == 0 {
		return endpoint.key
	}
	segments := strings.Split(endpoint.key, "/")
	for name, index := range p.captures {
		segments[index+1] = "{" + name + "}"
	}
	return strings.Join(segments, "/")
}

// capture gives the segment that holds an attr.
func (p *pattern) capture(name string) (index int, ok bool) {
	if p != nil {
		index, ok = p.captures[name]
	}
	return index, ok
}
