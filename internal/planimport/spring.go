package planimport

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const rateLimiter = "RequestRateLimiter"

// otherLimiters fits the names of filters and plugins that hold requests back in ways that are not imported.
var otherLimiters = regexp.MustCompile(`(?i)rate-?limit|throttl|circuitbreaker|hystrix|bucket4j|service-protection`)

type springReader struct {
	*draft
	// gateway is spring.cloud.gateway, with what is under its server.webflux.
	gateway *node
}

// step is a predicate or a filter, in either spelling.
type step struct {
	at   place
	name string
	// values are its arguments in order, and args has them by name if it was written out.
	values []string
	args   *node
}

func readSpring(d *draft, files []source) {
	settings, profiles := d.springSettings(files)
	d.applyProfiles(settings, profiles)
	for _, path := range [][]string{{"resilience4j", "ratelimiter"}, {"zuul", "ratelimit"}, {"bucket4j"}} {
		if other := settings.get(path...); other != nil {
			d.leaveOut(other.at, "%s is another limiter than the gateway's", strings.Join(path, "."))
		}
	}
	gateway := settings.get("spring", "cloud", "gateway")
	if gateway == nil {
		return
	}
	d.resolveReferences(gateway, settings)
	if mvc := cmp.Or(gateway.get("mvc"), gateway.get("server", "webmvc")); mentions(mvc, otherLimiters) {
		d.leaveOut(mvc.at, "the limits of the Web MVC gateway, which has no %s", rateLimiter)
	}
	if newer := gateway.get("server", "webflux"); newer != nil {
		d.overlay(gateway, newer)
	}
	(&springReader{d, gateway}).readRoutes()
}

// applyProfiles takes the profiles that the file makes active or, if the gateway has no limit without one, the first that has.
func (d *draft) applyProfiles(settings *node, profiles []*node) {
	active := splitAtCommas(defaultsIn(strings.Join(settings.get("spring", "profiles", "active").texts(), ",")))
	isActive := func(profile *node) bool {
		return d.spend(len(active)*len(profileOf(profile))) &&
			slices.ContainsFunc(splitAtCommas(profileOf(profile)), func(name string) bool { return slices.Contains(active, name) })
	}
	apply := func(profile *node) {
		d.note(profile.at, "the settings of the profile %s are imported as if it were active", short(profileOf(profile)))
		d.overlay(settings, profile)
	}
	limiter := regexp.MustCompile(rateLimiter)
	for _, profile := range profiles {
		if isActive(profile) {
			apply(profile)
		}
	}
	hasLimit := mentions(settings, limiter)
	for _, profile := range slices.DeleteFunc(profiles, isActive) {
		if !hasLimit && mentions(profile, limiter) {
			hasLimit = true
			apply(profile)
		} else if profile.get("spring", "cloud", "gateway") != nil {
			d.note(profile.at, "not imported: the gateway's settings for the profile %s. To import them, name it in spring.profiles.active", short(profileOf(profile)))
		}
	}
}

func mentions(n *node, what *regexp.Regexp) bool {
	return n != nil && (what.MatchString(n.text) || slices.ContainsFunc(n.items, func(item *node) bool { return mentions(item, what) }) ||
		slices.ContainsFunc(n.keys, func(key string) bool { return mentions(n.fields[key], what) }))
}

func splitAtCommas(text string) (parts []string) {
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func stepsOf(list *node) (steps []step) {
	for _, n := range springList(list) {
		name, shortcut, _ := strings.Cut(n.text, "=")
		s := step{at: n.at, name: strings.TrimSpace(cmp.Or(name, n.get("name").String())), values: splitAtCommas(shortcut), args: n.get("args")}
		for _, key := range s.args.names() {
			for _, value := range springList(s.args.get(key)) {
				s.values = append(s.values, value.text)
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// readRoutes gives each request to the first route that fits it, by order and then by position.
func (r *springReader) readRoutes() {
	routes := slices.DeleteFunc(springList(r.gateway.get("routes")), func(route *node) bool { return !r.switched(route, "enabled", true) })
	orders := map[*node]int{}
	for _, route := range routes {
		orders[route] = r.rank(route, "order")
	}
	slices.SortStableFunc(routes, func(a, b *node) int { return cmp.Compare(orders[a], orders[b]) })
	defaults := r.limitersIn(r.gateway.get("defaultfilters"))
	if len(defaults) > 0 && (len(routes) == 0 || r.switched(r.gateway.get("discovery", "locator"), "enabled", false)) {
		r.note(defaults[0].at, "the routes that are not in this file share one bucket for each key in the plan. In Spring, each has its own")
		routes = append(routes, &node{at: defaults[0].at, fields: map[string]*node{"id": {text: "other routes"}}})
	}
	var earlier []choice
	for _, route := range routes {
		if r.err != nil {
			return
		}
		fitting := r.regionsOf(route)
		if filter, ok := r.limiterOf(route, defaults); ok && r.spend(len(earlier)+len(filter.values)+stepsToScan*len(strings.Join(filter.values, ""))) {
			r.addLimiter(route, filter, r.simplify(slices.Concat(earlier, only(fitting...))))
		}
		earlier = append(earlier, choose(leftAlone, fitting...)...)
	}
}

func (r *springReader) limitersIn(filters *node) (limiters []step) {
	for _, filter := range stepsOf(filters) {
		if filter.name == rateLimiter {
			r.sawLimit, limiters = true, append(limiters, filter)
		} else if otherLimiters.MatchString(filter.name) {
			r.leaveOut(filter.at, "the filter %s, whose workings are not in this file", short(filter.name))
		}
	}
	return limiters
}

func (r *springReader) limiterOf(route *node, defaults []step) (step, bool) {
	own := r.limitersIn(route.get("filters"))
	if len(own)+len(defaults) == 0 {
		return step{}, false
	}
	all := defaults
	if len(own) > 0 {
		all = own
	}
	last := all[len(all)-1]
	if len(own)+len(defaults) > 1 {
		r.note(last.at, "the route has more than one %s, counting default-filters. Spring gives them all the numbers of this last one, "+
			"and charges a key once for each. The plan has this one alone", rateLimiter)
	}
	return last, true
}

func (r *springReader) addLimiter(route *node, filter step, list []choice) {
	id := route.get("id").String()
	title := cmp.Or(id, route.get("uri").String(), "route")
	spec, ok := r.bucketOf(filter, id)
	if !ok {
		return
	}
	if len(list) == 0 {
		r.leaveOut(filter.at, "the route %s limits nothing, because earlier routes take all its requests", short(title))
		return
	}
	key := r.keyOf(filter)
	spec.By = []string{key}
	r.add(rule{at: filter.at, title: title, spec: spec}, list)
	deniesEmpty := r.switched(filter.args, "denyemptykey", r.switched(r.gateway.get("filter", "requestratelimiter"), "denyemptykey", true))
	if deniesEmpty && key != fieldIP && key != fieldEndpoint {
		r.note(filter.at, "Spring refuses a request that has no key, so the plan refuses a check without a user. "+
			"If the resolver has a fallback, limit such checks by ip instead")
		r.refuse(filter.at, title+" without a key", r.narrow(list, only(where(key, isAbsent))))
	}
}

// bucketSettings returns a filter's numbers under the names that Spring's docs give them, or nil if the file has none.
func (r *springReader) bucketSettings(filter step, routeID string) *node {
	bucket := cmp.Or(filter.args.get("redisratelimiter"), r.gateway.get("redisratelimiter", "config").get(relaxedPath(routeID)...))
	if filter.args == nil && len(filter.values) >= 2 {
		r.note(filter.at, "Spring has no shortcut for %s. These values are taken as replenishRate and burstCapacity", rateLimiter)
		bucket = &node{fields: map[string]*node{
			"replenishrate": {at: filter.at, text: filter.values[0]}, "burstcapacity": {at: filter.at, text: filter.values[1]},
		}}
	}
	if bucket.get("replenishrate") == nil {
		r.leaveOut(filter.at, "this %s has no redis-rate-limiter.replenishRate, so its numbers are in a bean or another limiter", rateLimiter)
		return nil
	}
	if custom := filter.args.get("ratelimiter"); custom != nil {
		r.note(custom.at, "the limiter %s is code, and is taken to count as RedisRateLimiter does", short(custom.text))
	}
	spelled := &node{}
	for _, key := range []string{"replenishRate", "burstCapacity", "requestedTokens"} {
		spelled.set(key, bucket.get(strings.ToLower(key)))
	}
	return spelled
}

func (r *springReader) bucketOf(filter step, routeID string) (plan.RuleSpec, bool) {
	settings := r.bucketSettings(filter, routeID)
	if settings == nil {
		return plan.RuleSpec{}, false
	}
	read := numbers{draft: r.draft, of: settings}
	rate, capacity, cost := read.count("replenishRate", 0), read.count("burstCapacity", 1), read.count("requestedTokens", 1)
	if settings.get("burstCapacity") == nil && !read.unsound {
		r.note(filter.at, "the filter has no burstCapacity, which Spring takes as 1")
	}
	switch {
	case read.unsound:
		return plan.RuleSpec{}, false
	case cost == 0 || rate == 0 && capacity > 0:
		r.leaveOut(filter.at, "Spring needs a replenishRate and requestedTokens of at least 1")
		return plan.RuleSpec{}, false
	case capacity < cost:
		return per(0, wire.Duration(time.Second)), true
	case capacity < rate:
		r.note(filter.at, "burstCapacity is below replenishRate, which Spring refuses or does not keep to. The plan keeps to both")
	case capacity%cost != 0:
		r.note(filter.at, "burstCapacity holds %d requests and a part of one more, which the plan drops", capacity/cost)
	}
	shared := gcd(rate, cost)
	spec := per(rate/shared, *duration(float64(cost/shared), time.Second))
	spec.Burst = count(capacity / cost)
	return spec, true
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

var (
	byAddress = regexp.MustCompile(`(^|[^a-zA-Z])ip|Ip|IP|(?i:addr|remote|host)`)
	byPath    = regexp.MustCompile(`(?i:path|endpoint)|(^|[^a-zA-Z])ur[il]|U[rR][iIlL]`)
)

// keyOf can only guess, from the bean's name, what a KeyResolver returns.
func (r *springReader) keyOf(filter step) string {
	bean := filter.args.get("keyresolver")
	if i := slices.IndexFunc(filter.values, func(value string) bool { return strings.HasPrefix(value, "#{") }); filter.args == nil && i >= 0 {
		bean = &node{at: filter.at, text: filter.values[i]}
	}
	key := fieldUser
	switch {
	case bean == nil:
		r.note(filter.at, "without a key-resolver, Spring counts by the principal's name, or by the app's own KeyResolver. Send that as the check's user")
		return key
	case strings.Contains(strings.ToLower(bean.text), "user"):
	case byAddress.MatchString(bean.text):
		key = fieldIP
	case byPath.MatchString(bean.text):
		key = fieldEndpoint
	}
	r.note(bean.at, "the key-resolver %s is code. By its name, it is taken to return the check's %s", short(bean.text), key)
	return key
}
