package planimport

import (
	"cmp"
	"slices"
	"strings"
)

type location struct {
	*directive
	modifier, path string
	regions        []region
	scope          scope
}

// chooseLocation lists the locations in a block in the order in which nginx tries them: an exact one; then the longest prefix,
// with what is nested in it; then regular expressions, from the innermost block outwards; and last the block itself.
// outerRegexes are those of the blocks around it. A prefix with ^~ keeps out only those of its own block.
func (r *nginxReader) chooseLocation(block []*directive, s scope, inside region, outerRegexes []*location) (list []choice) {
	if !r.spend(stepsToKeep + len(block) + len(outerRegexes)) {
		return nil
	}
	enter := func(l *location, regexes []*location) {
		for _, both := range r.intersectAll([]region{inside}, l.regions) {
			list = append(list, r.chooseLocation(l.block, l.scope, both, regexes)...)
		}
	}
	exact, prefixes, regexes := r.locationsIn(block, s)
	regexes = append(regexes, outerRegexes...)
	for _, l := range exact {
		enter(l, nil)
	}
	for _, l := range prefixes {
		if l.modifier == "^~" {
			enter(l, outerRegexes)
		} else {
			enter(l, regexes)
		}
	}
	for _, l := range regexes {
		enter(l, nil)
	}
	return append(list, choice{inside, r.outcomeOf(s)})
}

func (r *nginxReader) locationsIn(block []*directive, outer scope) (exact, prefixes, regexes []*location) {
	for _, v := range named(block, "location") {
		l := r.locationOf(v, outer)
		switch {
		case strings.HasPrefix(l.path, "@") && l.modifier == "":
			if hasOwnLimit(v) {
				l.regions = []region{r.flag(v.at, "location", v.args...)}
				exact = append(exact, l)
			}
		case l.modifier == "=":
			l.regions = []region{r.equalOrFlag(v.at, "location =", fieldEndpoint, l.path)}
			exact = append(exact, l)
		case strings.HasPrefix(l.modifier, "~"):
			l.regions = r.regexRegions(l)
			regexes = append(regexes, l)
		default:
			l.regions = []region{r.pathsUnderOrFlag(v.at, "location", l.path)}
			prefixes = append(prefixes, l)
		}
	}
	slices.SortStableFunc(prefixes, func(a, b *location) int { return cmp.Compare(len(b.path), len(a.path)) })
	return exact, prefixes, regexes
}

func (r *nginxReader) locationOf(v *directive, outer scope) *location {
	l := &location{directive: v, modifier: v.arg(0), path: v.arg(1), scope: r.scopeOf(v.block, outer)}
	if len(v.args) == 1 {
		l.modifier, l.path = "", v.arg(0)
		for _, modifier := range []string{"=", "^~", "~*", "~"} {
			if path, ok := strings.CutPrefix(v.arg(0), modifier); ok {
				l.modifier, l.path = modifier, path
				break
			}
		}
	}
	if returns := named(v.block, "return"); len(returns) > 0 && len(l.scope.limits) > 0 && !strings.HasPrefix(l.path, "@") {
		// Many locations return under a server's limit, and one note will do for them all.
		if hasOwnLimit(v) || !r.notedReturn {
			r.note(returns[0].at, "nginx answers a return before it looks at limits, so it has never limited a location such as this one. The plan does")
		}
		r.notedReturn = true
	}
	return l
}

func hasOwnLimit(v *directive) bool {
	return slices.ContainsFunc(v.block, func(inner *directive) bool { return inner.name == limitReq || inner.name == limitConn })
}

// regexRegions anchors an expression such as /login only to keep its limit. One without a limit may take any path from the others.
func (r *nginxReader) regexRegions(l *location) []region {
	regex := r.readRegex(l.path)
	if regex.floating && !hasOwnLimit(l.directive) {
		regex.patterns = nil
	}
	return r.regexPaths(l.at, regex, "location", l.args...)
}
