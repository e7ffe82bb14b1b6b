package planimport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const kongBasic, kongAdvanced = "rate-limiting", "rate-limiting-advanced"

// kongScope is what a plugin is attached to, by name. A global plugin has none of them.
type kongScope struct{ consumer, group, route, service string }

// rank is Kong's order of precedence, lowest first. More parts win, and then consumer, group, route and service in that order.
func (s kongScope) rank() (rank int) {
	for i, part := range []string{s.service, s.route, s.group, s.consumer} {
		if part != "" {
			rank -= 16 + 1<<i
		}
	}
	return rank
}

type kongPlugin struct {
	kongScope
	node, config *node
	// callers is the checks of its consumer or group.
	callers region
}

type kongReader struct {
	*draft
	routes  []*kongRoute
	plugins map[string][]*kongPlugin
	// names gives an entity's name by its kind and any of its ids.
	names map[[2]string]string
	// members are the consumers of each group.
	members map[string][]string
	// disabled are the services that take no requests.
	disabled map[string]bool
	// madeUp counts the uses of each name that was made up.
	madeUp map[string]int
	// shared is decK's _plugin_configs.
	shared *node
}

func readKong(d *draft, files []source) {
	r := kongReader{
		draft: d, plugins: map[string][]*kongPlugin{}, names: map[[2]string]string{}, members: map[string][]string{},
		disabled: map[string]bool{}, madeUp: map[string]int{}, shared: &node{},
	}
	roots := d.documents(files...)
	for _, root := range roots {
		r.learnNames(root)
		d.overlay(r.shared, cmp.Or(root.get("_plugin_configs"), &node{}))
	}
	for _, root := range roots {
		r.collect(root, kongScope{}, root.get("_format_version").String())
	}
	r.meanings[fieldUser] = "the username of Kong's consumer, if the request has one"
	routing := r.routing()
	for _, kind := range []string{kongBasic, kongAdvanced} {
		r.addPlugins(r.plugins[kind], routing)
	}
}

var kongKinds = []string{"service", "route", "consumer", "consumer_group"}

func (r *kongReader) learnNames(parent *node) {
	for _, kind := range kongKinds {
		for _, entity := range parent.get(kind + "s").list() {
			for _, key := range []string{"id", "custom_id"} {
				if id := entity.get(key).String(); id != "" && (parent.get("name") == nil || kind != "consumer") {
					r.names[[2]string{kind, id}] = nameOfEntity(entity)
				}
			}
			r.learnNames(entity)
		}
	}
}

// nameOfEntity also takes a reference, which is a name or an id, alone or in an object.
func nameOfEntity(n *node) string {
	return cmp.Or(n.String(), n.get("name").String(), n.get("username").String(), n.get("custom_id").String(), n.get("id").String())
}

func (r *kongReader) nameOf(kind string, n *node) string {
	const longest = 1024
	name := nameOfEntity(n)
	if name = cmp.Or(r.names[[2]string{kind, name}], name); len(name) > longest {
		r.fail(n.at, "the name of a %s may have at most 1,024 bytes", kind)
		return short(name)
	}
	return name
}

// ownName makes one up for an entity that has none, so that what is nested in it is not taken for global.
func (r *kongReader) ownName(kind string, entity *node) string {
	if name := r.nameOf(kind, entity); name != "" {
		return name
	}
	stem := strings.TrimSpace(kind + " " + short(entity.get("paths").texts()...))
	r.madeUp[stem]++
	return fmt.Sprintf("%s (%d)", stem, r.madeUp[stem])
}

// collect walks what is nested in a file or an entity. A plugin is attached to the nearest entity around it, and to those that it names.
func (r *kongReader) collect(parent *node, scope kongScope, version string) {
	for _, n := range parent.get("plugins").list() {
		r.collectPlugin(n, scope)
	}
	for _, n := range parent.get("services").list() {
		name := r.ownName("service", n)
		r.disabled[name] = !r.switched(n, "enabled", true)
		r.collect(n, kongScope{service: name}, version)
	}
	for _, n := range parent.get("routes").list() {
		name := r.ownName("route", n)
		r.addRoute(n, kongScope{route: name, service: cmp.Or(r.nameOf("service", n.get("service")), scope.service)}, version)
		r.collect(n, kongScope{route: name}, version)
	}
	for _, n := range parent.get("consumers").list() {
		name := r.ownName("consumer", n)
		r.members[scope.group] = append(r.members[scope.group], name)
		for _, group := range n.get("groups").list() {
			r.members[r.nameOf("consumer_group", group)] = append(r.members[r.nameOf("consumer_group", group)], name)
		}
		r.collect(n, kongScope{consumer: name}, version)
	}
	for _, n := range parent.get("consumer_groups").list() {
		r.collect(n, kongScope{group: r.ownName("consumer_group", n)}, version)
	}
	for _, n := range parent.get("consumer_group_consumers").list() {
		group := r.nameOf("consumer_group", n.get("consumer_group"))
		r.members[group] = append(r.members[group], r.nameOf("consumer", n.get("consumer")))
	}
}

func (r *kongReader) collectPlugin(n *node, around kongScope) {
	kind := n.get("name").String()
	if !otherLimiters.MatchString(kind) {
		return
	}
	// Kong passes over a disabled plugin, so a less specific one applies.
	if r.sawLimit = true; !r.switched(n, "enabled", true) {
		return
	}
	if kind != kongBasic && kind != kongAdvanced {
		r.leaveOut(n.at, "the plugin %s", short(kind))
		return
	}
	config := &node{at: n.at}
	for _, layer := range []*node{r.shared.get(n.get("_config").String()), n.get("config")} {
		for i := 0; i < len(layer.names()) && r.spend(stepsToKeep+len(layer.keys[i])); i++ {
			config.set(layer.keys[i], layer.get(layer.keys[i]))
		}
	}
	r.plugins[kind] = append(r.plugins[kind], &kongPlugin{node: n, config: config, kongScope: kongScope{
		consumer: cmp.Or(r.nameOf("consumer", n.get("consumer")), around.consumer),
		group:    cmp.Or(r.nameOf("consumer_group", n.get("consumer_group")), around.group),
		route:    cmp.Or(r.nameOf("route", n.get("route")), around.route),
		service:  cmp.Or(r.nameOf("service", n.get("service")), around.service),
	}})
}

// addPlugins takes the plugins of one kind, of which only the most specific applies to a request. Among a consumer's groups,
// the first by name wins.
func (r *kongReader) addPlugins(plugins []*kongPlugin, routing []choice) {
	slices.SortStableFunc(plugins, func(a, b *kongPlugin) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.group, b.group))
	})
	routing, reaches := r.routingFor(plugins, routing)
	for _, p := range plugins {
		p.callers = r.callersOf(p)
	}
	for i := 0; i < len(plugins) && r.spend(len(routing)); i++ {
		p, list := plugins[i], r.checksOfLast(plugins[:i+1], routing, reaches)
		if len(list) == 0 {
			r.leaveOut(p.node.at, "this plugin limits nothing: more specific plugins or routes take all its requests, or its service is disabled")
		}
		r.addPlugin(p, list)
	}
	r.noteSharedNamespaces(plugins)
}

// checksOfLast is the checks that the last plugin is attached to, and none of the more specific ones before it.
func (r *kongReader) checksOfLast(plugins []*kongPlugin, routing []choice, reaches func(*kongPlugin, int) bool) (list []choice) {
	last := plugins[len(plugins)-1]
	var rivals []*kongPlugin
	for _, p := range plugins {
		switch {
		case !r.overlap(p.callers, last.callers):
		case p != last && p.route == "" && p.service == "":
			list = append(list, choice{p.callers, leftAlone})
		default:
			rivals = append(rivals, p)
		}
	}
	for _, route := range routing {
		if !reaches(last, route.outcome) || !r.spend(len(rivals)) {
			list = append(list, choice{route.region, leftAlone})
			continue
		}
		for _, p := range rivals {
			if reaches(p, route.outcome) {
				both, _ := r.intersect(route.region, p.callers)
				list = append(list, choice{both, oneIf(p == last)})
			}
		}
	}
	return r.simplify(list)
}

func (r *kongReader) callersOf(p *kongPlugin) region {
	callers := everything
	switch members := r.members[p.group]; {
	case p.consumer != "":
		callers = r.equalOrFlag(p.node.at, "the consumer", fieldUser, p.consumer)
	case p.group != "" && len(members) > 0 && r.spend(len(members)*stepsToKeep):
		callers = r.equalOrFlag(p.node.at, "the consumers", fieldUser, members...)
	case p.group != "":
		callers = r.equalOrFlag(p.node.at, "the consumer group", r.group(), p.group)
	}
	if condition := p.node.get("condition"); condition != nil {
		callers, _ = r.intersect(callers, r.flag(condition.at, "the condition", condition.text))
	}
	return callers
}

func (r *kongReader) group() string {
	return r.attr("consumer_group", "the name of the consumer's group")
}

func (r *kongReader) noteSharedNamespaces(plugins []*kongPlugin) {
	seen := map[string]bool{}
	for _, p := range plugins {
		if namespace := p.config.get("namespace"); namespace != nil && r.spend(len(namespace.text)) {
			if seen[namespace.text] {
				r.note(namespace.at, "plugins with the namespace %s share their counters in Kong. In the plan, each has its own", short(namespace.text))
			}
			seen[namespace.text] = true
		}
	}
}
