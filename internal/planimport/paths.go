package planimport

import (
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// anyRest ends a pattern that fits whatever follows.
const anyRest = "/**"

func isLiteral(path string) bool { return !strings.ContainsAny(path, "*{}") }

// isEndpoint asks the plan's own parser whether a match may list the text.
func (d *draft) isEndpoint(text string) bool {
	if !d.spend(stepsToKeep*4 + len(text)) {
		return false
	}
	_, err := plan.Compile(plan.Spec{Deny: []plan.Match{{Endpoint: []string{text}}}})
	return err == nil
}

// paths is the checks whose endpoint fits any of the patterns. It reports false if a plan cannot hold one of them.
func (d *draft) paths(patterns ...string) (region, bool) {
	if slices.Contains(patterns, anyRest) {
		return everything, true
	}
	unfit := func(pattern string) bool { return !strings.HasPrefix(pattern, "/") || !d.isEndpoint(pattern) }
	return where(fieldEndpoint, fitsPattern, distinct(patterns)...), len(patterns) > 0 && !slices.ContainsFunc(patterns, unfit)
}

// pathsUnder compares as strings, so /api takes /api-docs too.
func (d *draft) pathsUnder(prefix string) (region, bool) {
	r, ok := d.paths(patternUnder(prefix))
	return r, ok && isLiteral(prefix)
}

func (d *draft) pathsUnderOrFlag(at place, kind, prefix string) region {
	if r, ok := d.pathsUnder(prefix); ok {
		return r
	}
	return d.flag(at, kind, prefix)
}

func patternUnder(prefix string) string {
	if folder, whole := strings.CutSuffix(prefix, "/"); whole {
		return folder + anyRest
	}
	return strings.TrimSuffix(prefix, "*") + "*" + anyRest
}

// flagUnder is a flag for paths that are known to begin with the prefix, so that it meddles with no others.
func (d *draft) flagUnder(prefix string, flag region) region {
	if under, ok := d.pathsUnder(prefix); ok {
		flag, _ = d.intersect(under, flag)
	}
	return flag
}

// commonPattern is the pattern for the endpoints that fit both.
func commonPattern(x, y string) (string, bool) {
	if x == y || x[0] != '/' || y[0] != '/' {
		return x, x == y
	}
	bareX, bareY := strings.TrimSuffix(x, "/"), strings.TrimSuffix(y, "/")
	both := make([]byte, 0, 128)
	for a, b := bareX, bareY; a != "" || b != ""; {
		if a == anyRest {
			both = append(both, b...)
			break
		}
		if b == anyRest {
			both = append(both, a...)
			break
		}
		var first, second string
		first, a = cutSegment(a)
		second, b = cutSegment(b)
		segment, ok := commonSegment(first, second)
		if !ok {
			return "", false
		}
		both = append(both, segment...)
	}
	// An exception must keep the final slash that it was written with.
	switch string(both) {
	case bareY:
		return y, true
	case bareX:
		return x, true
	}
	return string(both), true
}

// cutSegment leaves each part its first slash.
func cutSegment(path string) (segment, rest string) {
	if end := strings.IndexByte(strings.TrimPrefix(path, "/"), '/'); end >= 0 {
		return path[:end+1], path[end+1:]
	}
	return path, ""
}

func commonSegment(a, b string) (string, bool) {
	if start, open := strings.CutSuffix(a, "*"); open && strings.HasPrefix(b, start) {
		return b, true
	}
	start, open := strings.CutSuffix(b, "*")
	return a, a == b || open && strings.HasPrefix(a, start)
}
