package planimport

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// regionsOf is the checks that fit all of a route's predicates.
func (r *springReader) regionsOf(route *node) []region {
	regions := []region{everything}
	for _, predicate := range stepsOf(route.get("predicates")) {
		regions = r.intersectAll(regions, r.predicate(predicate))
	}
	return regions
}

func (r *springReader) predicate(p step) []region {
	var caveats []Note
	for i, value := range p.values {
		if p.values[i] = defaultsIn(value); p.values[i] != value {
			caveats = append(caveats, p.at.note("%s is taken at its default, %s", short(value), short(p.values[i])))
		}
	}
	regions := r.fitting(p)
	for i := range regions {
		if r.spend(len(caveats)) {
			regions[i] = regions[i].with(caveats...)
		}
	}
	return regions
}

func (r *springReader) fitting(p step) []region {
	const kind = "the predicate"
	listed := splitAtCommas(strings.Join(p.values, ","))
	switch p.name {
	case "Path":
		var regions []region
		for _, pattern := range listed {
			if pattern != "true" && pattern != "false" && r.spend(stepsToKeep) { // matchTrailingSlash
				regions = append(regions, r.path(p.at, pattern))
			}
		}
		return r.joined(regions)
	case "Method":
		return []region{r.equalOrFlag(p.at, kind+" Method", fieldMethod, listed...)}
	case "RemoteAddr", "XForwardedRemoteAddr":
		return []region{r.equalOrFlag(p.at, kind+" "+p.name, fieldIP, listed...)}
	case "Host":
		if !slices.ContainsFunc(listed, func(host string) bool { return strings.ContainsAny(host, "*?{:") }) {
			return []region{r.equalOrFlag(p.at, kind+" Host", r.host(), splitAtCommas(strings.ToLower(strings.Join(listed, ",")))...)}
		}
	case "Header", "Query", "Cookie":
		if fitting, ok := r.namedValue(p); ok {
			return []region{fitting}
		}
	}
	return []region{r.flag(p.at, kind, append([]string{p.name}, p.values...)...)}
}

var plainWords = regexp.MustCompile(`^[\w -]+(\|[\w -]+)*$`)

// namedValue reads a name and a regular expression for the whole of its value.
func (r *springReader) namedValue(p step) (region, bool) {
	values := p.values
	if name := cmp.Or(p.args.get("header"), p.args.get("param"), p.args.get("name")); name != nil {
		values = append([]string{name.text}, p.args.get("regexp").texts()...)
	}
	if len(values) == 0 || len(values) > 2 {
		return region{}, false
	}
	field := r.header(values[0])
	if p.name != "Header" {
		field = r.attr(strings.ToLower(p.name)+"_"+values[0], "the request's %s value %s", strings.ToLower(p.name), short(values[0]))
	}
	switch {
	case len(values) == 1 || values[1] == ".+" || values[1] == ".*":
		return where(field, isPresent), true
	case plainWords.MatchString(values[1]):
		return r.equal(p.at, field, strings.Split(values[1], "|")...)
	}
	return region{}, false
}

var (
	restCapture    = regexp.MustCompile(`/\{\*\w+\}$`)
	checkedCapture = regexp.MustCompile(`/\{\w+:[^/]*\}`)
	starsInSegment = regexp.MustCompile(`([^/*])\*\*$`)
)

// path takes one of Spring's PathPatterns.
func (r *springReader) path(at place, written string) region {
	if !strings.HasPrefix(written, "/") && !placeholder.MatchString(written) {
		written = "/" + written
	}
	exact := starsInSegment.ReplaceAllString(restCapture.ReplaceAllString(written, anyRest), "$1*")
	near := checkedCapture.ReplaceAllString(exact, "/*")
	fitting, ok := r.paths(pathCaptures.ReplaceAllString(near, "*"))
	switch {
	case !ok || placeholder.MatchString(written):
		prefix := written[:strings.IndexAny(written+"*", "*?{$")]
		return r.flagUnder(prefix, r.flag(at, "the path", written))
	case near != exact:
		return fitting.with(at.note("the path %s is imported as %s, which fits more paths", short(written), short(near)))
	}
	return fitting
}
