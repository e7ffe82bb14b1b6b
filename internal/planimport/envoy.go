package planimport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Envoy ratelimit counts every unit in fixed windows from the Unix epoch, months and years too.
var timeUnits = map[string]time.Duration{
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day, "year": 365 * day,
}

// envoyFields are the keys that Headgate's own Envoy service puts into a check's fields. Any other is an attr.
var envoyFields = map[string]string{
	"user": fieldUser, "remote_address": fieldIP, "ip": fieldIP, "method": fieldMethod, "path": fieldEndpoint, "endpoint": fieldEndpoint,
}

// The settings that Envoy ratelimit reads in a descriptor and in its rate_limit.
var (
	descriptorSettings = []string{
		"key", "value", "rate_limit", "descriptors", "shadow_mode", "quota_mode", "share_threshold", "detailed_metric", "value_to_metric", "metadata",
	}
	limitSettings = []string{"unit", "requests_per_unit", "unlimited", "name", "replaces"}
)

// descriptor is one entry of the tree, with all that leads up to it.
type descriptor struct {
	node  *node
	title string
	// fields are those of its own key and its parents', and by those of them whose values count apart.
	fields, by []string
	// own is what its key and value ask for.
	own region
	// reached is the checks whose entries lead here, and ending those of them that lead no further.
	reached, ending []choice
}

type envoyReader struct {
	*draft
	// limits are the descriptors of one domain that have a rate_limit.
	limits []*descriptor
	// roots are the keys at the top of the tree.
	roots map[string]bool
}

func readEnvoy(d *draft, files []source) {
	var domains []string
	descriptors := map[string][]*node{}
	for _, root := range d.documents(files...) {
		if root.get("descriptors") == nil {
			continue
		}
		domain := root.get("domain").String()
		if _, known := descriptors[domain]; !known {
			if domains = append(domains, domain); len(domains) > 1 {
				d.note(root.at, "a check has no domain, so the limits of %s also apply to requests for %s. Import each domain into a plan of its own",
					short(domain), short(domains[0]))
			}
		}
		descriptors[domain] = append(descriptors[domain], root.get("descriptors").list()...)
	}
	for _, domain := range domains {
		r := envoyReader{draft: d, roots: map[string]bool{}}
		for _, n := range descriptors[domain] {
			r.roots[n.get("key").String()] = r.roots[n.get("key").String()] || n.get("rate_limit", "unit") != nil
		}
		r.readLevel(&descriptor{reached: only(everything)}, descriptors[domain])
		r.addLimits()
	}
}

// readLevel returns the descriptors of one level. Among those of one key, an exact value wins, then the first wildcard that fits,
// then the key alone. The winner decides even if it has no limit.
func (r *envoyReader) readLevel(parent *descriptor, nodes []*node) (level []*descriptor) {
	rivals := map[string][]*descriptor{}
	seen := map[[2]string]bool{}
	for _, n := range nodes {
		key, value := n.get("key").String(), n.get("value").String()
		if key == "" {
			r.fail(n.at, "a descriptor must have a key")
		}
		if seen[[2]string{key, value}] {
			r.leaveOut(n.at, "the descriptor %s comes twice, and the first is taken", short(key, value))
			continue
		}
		seen[[2]string{key, value}] = true
		if !r.spend(stepsToKeep*(1+len(parent.fields)) + len(parent.title)) {
			return nil
		}
		e := r.describe(parent, n, key, value)
		if level = append(level, e); value != "" {
			rivals[key] = append(rivals[key], e)
		}
	}
	for _, e := range level {
		r.readDescriptor(parent, e, rivals[e.node.get("key").String()])
	}
	return level
}

func (r *envoyReader) readDescriptor(parent, e *descriptor, rivals []*descriptor) {
	e.reached = r.narrow(parent.reached, append(choose(leftAlone, r.winnersOver(e, rivals)...), choice{e.own, limited}))
	r.noteUnknown(e.node, "a descriptor", descriptorSettings)
	r.noteUnknown(e.node.get("rate_limit"), "rate_limit", limitSettings)
	hasLimit := e.node.get("rate_limit") != nil
	if hasLimit {
		r.limits = append(r.limits, e)
	}
	var deeper []region
	for _, child := range r.readLevel(e, e.node.get("descriptors").list()) {
		deeper = append(deeper, child.own)
	}
	if !hasLimit {
		return
	}
	e.ending = r.simplify(append(choose(leftAlone, r.joined(deeper)...), e.reached...))
	if len(deeper) > 0 && e.node.get("rate_limit", "unit") != nil {
		r.note(e.node.at, "the limit of %s leaves alone the checks that fit a descriptor under it, and takes all others. "+
			"If Envoy sends both the short and the long descriptor for one request, remove those exceptions", short(e.title))
	}
}

// noteUnknown finds a limit that is misspelled or wrongly indented, and the settings of forks.
func (r *envoyReader) noteUnknown(n *node, what string, known []string) {
	for _, key := range n.names() {
		if !slices.Contains(known, key) {
			r.note(n.get(key).at, "not imported: %s is no setting of %s", short(key), what)
		}
	}
}

func (r *envoyReader) winnersOver(e *descriptor, rivals []*descriptor) (winners []region) {
	value := e.node.get("value").String()
	if value != "" && !strings.Contains(value, "*") || !r.spend(len(rivals)) {
		return nil
	}
	earlier := true
	for _, rival := range rivals {
		earlier = earlier && rival != e
		if (earlier || !strings.Contains(rival.node.get("value").String(), "*")) && r.overlap(rival.own, e.own) {
			winners = append(winners, rival.own)
		}
	}
	return r.joined(winners)
}

func (r *envoyReader) describe(parent *descriptor, n *node, key, value string) *descriptor {
	field := r.fieldOf(parent, n.at, key)
	e := &descriptor{node: n, title: strings.Join(strings.Fields(parent.title+" "+key+" "+value), " "), by: parent.by}
	e.fields = append(slices.Clip(parent.fields), field)
	start, rest, wild := strings.Cut(value, "*")
	if value == "" || wild && !r.switched(n, "share_threshold", false) {
		e.by = append(slices.Clip(e.by), field)
	}
	if value != "" && !wild {
		e.own = r.equalOrFlag(n.at, "the "+short(key), field, value)
		return e
	}
	begins, ok := r.beginning(field, start)
	if e.own = begins; !ok || strings.Trim(rest, "*") != "" {
		if e.own = r.flag(n.at, "the wildcard", key, value); ok {
			e.own, _ = r.intersect(begins, e.own)
		}
	}
	return e
}

func (r *envoyReader) fieldOf(parent *descriptor, at place, key string) string {
	field := cmp.Or(envoyFields[strings.ToLower(key)], r.attr(key, "the descriptor entry %s", short(key)))
	if slices.Contains(parent.fields, field) {
		renamed := fmt.Sprintf("%s_%d", key, len(parent.fields)+1)
		r.note(at, "a check has one value for each key, and %s is nested in itself. Send the inner one as %s", short(key), short(renamed))
		return r.attr(renamed, "the inner descriptor entry %s", short(key))
	}
	if parent.node != nil && r.roots[key] {
		r.note(at, "%s also has a limit at the top level, which applies here too, because Headgate merges a request's descriptors into one check", short(key))
	}
	return field
}

func (r *envoyReader) addLimits() {
	replacers := map[string][]*descriptor{}
	for _, e := range r.limits {
		for _, replaced := range e.node.get("rate_limit", "replaces").list() {
			name := replaced.get("name").String()
			replacers[name] = append(replacers[name], e)
		}
	}
	delete(replacers, "")
	for _, e := range r.limits {
		r.sawLimit = true
		if limit := e.node.get("rate_limit"); r.err == nil && !r.switched(limit, "unlimited", false) {
			r.addLimit(e, limit, replacers[limit.get("name").String()])
		}
	}
}

func (r *envoyReader) addLimit(e *descriptor, limit *node, replacers []*descriptor) {
	n := numbers{draft: r.draft, of: limit}
	requests := n.count("requests_per_unit", 0)
	unit, ok := r.unitOf(limit)
	if n.unsound || !ok {
		return
	}
	if limit.get("requests_per_unit") == nil {
		r.note(limit.at, "the limit has no requests_per_unit, which Envoy ratelimit takes as 0: it rejects every request")
	}
	if len(e.ending) == 0 {
		r.leaveOut(e.node.at, "%s limits nothing, because other descriptors take all its requests", short(e.title))
	}
	list := e.ending
	for i := 0; i < len(replacers) && r.err == nil; i++ {
		list = r.narrow(list, r.opposite(replacers[i].ending))
	}
	spec := window(requests, unit)
	if spec.By = e.by; r.switched(e.node, "shadow_mode", false) {
		spec.Mode = "shadow"
	}
	if r.switched(e.node, "quota_mode", false) {
		r.note(e.node.get("quota_mode").at, "with quota_mode, Envoy ratelimit rejects only when all of a request's quotas are used up. Here any one rejects it")
	}
	r.add(rule{at: e.node.at, title: e.title, spec: spec}, list)
}

func (r *envoyReader) unitOf(limit *node) (time.Duration, bool) {
	at := cmp.Or(limit.get("unit"), limit).at
	text := r.filled(at, "unit", limit.get("unit").String())
	unit, known := timeUnits[strings.ToLower(text)]
	if !known && unfilled.MatchString(text) {
		r.leaveOut(at, "unit is the placeholder %s. Put the unit in, and import again", short(text))
	} else if !known {
		r.fail(at, "unit must be second, minute, hour, day, week, month or year, not %q", short(text))
	}
	return unit, known
}
