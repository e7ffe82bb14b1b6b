package planimport

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// kongRoute is a route with one of its paths, which is what Kong's router ranks.
type kongRoute struct {
	kongScope
	regions []region
	// priority is compared item by item, and the highest wins.
	priority []int
}

// plainPath is how Kong told a prefix from a regular expression before format 3.0 gave those a ~.
var plainPath = regexp.MustCompile(`^[\w.~/%-]*$`)

func (r *kongReader) addRoute(n *node, scope kongScope, version string) {
	if expression := n.get("expression"); expression != nil {
		const aboveAll = 8
		r.routes = append(r.routes, &kongRoute{scope, []region{r.flag(expression.at, "the route", scope.route)}, []int{aboveAll, r.rank(n, "priority")}})
		return
	}
	regions, weight := r.conditionsOf(n, scope.route)
	hosts := n.get("hosts").texts()
	plainHosts := oneIf(len(hosts) > 0 && isLiteral(strings.Join(hosts, "")))
	headers := len(n.get("headers").names())
	if len(n.get("paths").list()) == 0 {
		r.routes = append(r.routes, &kongRoute{scope, regions, []int{weight, plainHosts, headers, 0, 0}})
	}
	for _, path := range n.get("paths").list() {
		text, isRegex := strings.CutPrefix(path.text, "~")
		isRegex = isRegex || version != "" && version < "3" && !plainPath.MatchString(text) && !placeholder.MatchString(text)
		route := &kongRoute{scope, nil, []int{weight + 1, plainHosts, headers, 0, len(text)}}
		if isRegex {
			route.priority[3], route.priority[4] = 1, r.rank(n, "regex_priority")
			route.regions = r.regexPaths(path.at, r.readRegex("^"+strings.TrimPrefix(text, "^")), "the path", path.text)
		} else {
			route.regions = []region{r.pathsUnderOrFlag(path.at, "the path", text)}
		}
		route.regions = r.intersectAll(route.regions, regions)
		r.routes = append(r.routes, route)
	}
}

// conditionsOf reads all but the paths. A route's weight is how many kinds of condition it has.
func (r *kongReader) conditionsOf(n *node, name string) (regions []region, weight int) {
	regions = []region{everything}
	require := func(options ...region) { regions = r.intersectAll(regions, options) }
	if methods := n.get("methods").texts(); len(methods) > 0 {
		require(r.equalOrFlag(n.get("methods").at, "the methods", fieldMethod, methods...))
	}
	if hosts := n.get("hosts").texts(); len(hosts) > 0 {
		require(r.hostsOf(n.get("hosts").at, "the hosts", hosts)...)
	}
	for _, header := range n.get("headers").names() {
		values := n.get("headers", header)
		if strings.HasPrefix(strings.Join(values.texts(), ""), "~*") {
			require(r.flag(values.at, "the header", append([]string{header}, values.texts()...)...))
		} else {
			require(r.equalOrFlag(values.at, "the header "+short(header), r.header(header), values.texts()...))
		}
	}
	for _, key := range []string{"methods", "hosts", "headers", "snis", "sources", "destinations"} {
		weight += min(len(n.get(key).list()), 1)
	}
	if len(n.get("snis").list())+len(n.get("sources").list())+len(n.get("destinations").list()) > 0 {
		require(r.flag(n.at, "the route", name))
	}
	return regions, weight
}

// routing lists the routes as Kong tries them. A check whose outcome is n has r.routes[n-1].
func (r *kongReader) routing() (list []choice) {
	r.addUnseenRoutes()
	slices.SortStableFunc(r.routes, func(a, b *kongRoute) int { return slices.Compare(b.priority, a.priority) })
	for i, route := range r.routes {
		if !r.disabled[route.service] {
			list = append(list, choose(i+1, route.regions...)...)
		}
	}
	return r.sharpen(list)
}

// addUnseenRoutes stands in for the routes of plugins whose route or service has none in the file.
func (r *kongReader) addUnseenRoutes() {
	seen := map[kongScope]bool{{}: true}
	for _, route := range r.routes {
		seen[route.kongScope], seen[kongScope{route: route.route}], seen[kongScope{service: route.service}] = true, true, true
	}
	for _, p := range slices.Concat(r.plugins[kongBasic], r.plugins[kongAdvanced]) {
		scope, kind := kongScope{route: p.route, service: p.service}, "the route"
		if p.route == "" {
			kind = "the service"
		}
		if !seen[scope] && (p.route == "" || !seen[kongScope{route: p.route}]) {
			const aboveAll = 9
			seen[scope] = true
			r.routes = append(r.routes, &kongRoute{scope, []region{r.flag(p.node.at, kind, cmp.Or(p.route, p.service))}, []int{aboveAll}})
		}
	}
}

// routingFor keeps only the differences between routes that matter to the plugins, and ends with all other requests.
// reaches reports whether a plugin is attached to the route of an outcome.
func (r *kongReader) routingFor(plugins []*kongPlugin, routing []choice) (list []choice, reaches func(*kongPlugin, int) bool) {
	routes, services := map[string]string{}, map[string]string{}
	for _, p := range plugins {
		routes[p.route], services[p.service] = p.route, p.service
	}
	scopes, outcomes := []kongScope{{}}, map[kongScope]int{{}: leftAlone}
	list = r.selecting(routing, func(outcome int) int {
		if outcome == leftAlone {
			return leftAlone
		}
		route := r.routes[outcome-1]
		scope := kongScope{route: routes[route.route], service: services[route.service]}
		if _, known := outcomes[scope]; !known {
			outcomes[scope], scopes = len(scopes), append(scopes, scope)
		}
		return outcomes[scope]
	})
	return append(list, choice{everything, leftAlone}), func(p *kongPlugin, outcome int) bool {
		return (p.route == "" || p.route == scopes[outcome].route) && (p.service == "" || p.service == scopes[outcome].service)
	}
}
