package planimport

import (
	"slices"
	"strconv"
	"strings"
)

// site is the servers of one name, such as those for ports 80 and 443, as far as they have limits.
type site struct {
	at place
	// names is empty for a server that takes any host.
	names     []string
	isDefault bool
	choices   []choice
}

// chooseServer lists the locations of all servers. Hosts matter only where limits differ between them.
func (r *nginxReader) chooseServer(http []*directive, outer scope) []choice {
	servers := named(http, "server")
	if len(servers) == 0 && len(http) > 0 || len(named(http, "location")) > 0 {
		servers = append(servers, &directive{at: http[0].at, block: http})
	}
	sites := r.sitesOf(servers, outer)
	fallback := fallbackOf(sites)
	// A name is its first server's. One without limits does not take it from one that has them, which is on another port.
	owners := map[string]*site{}
	for _, s := range sites {
		for _, name := range s.names {
			if owner := owners[name]; owner == nil || len(owner.choices) == 0 && len(s.choices) > 0 {
				owners[name] = s
			}
		}
	}
	var list []choice
	for _, s := range sites {
		own := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return owners[name] != s || s == fallback })
		if len(own) == 0 && s != fallback && len(s.choices) > 0 {
			list = append(list, r.within(r.flag(s.at, "the server on line", strconv.Itoa(s.at.line)), s.choices)...)
		}
		for _, host := range r.hostsOf(s.at, "server_name", own) {
			list = append(list, r.within(host, s.choices)...)
		}
	}
	if fallback != nil {
		list = append(list, fallback.choices...)
	}
	return list
}

// within confines a list to a region, whose other checks it leaves alone.
func (r *nginxReader) within(outer region, list []choice) (confined []choice) {
	for _, c := range list {
		if both, ok := r.intersect(outer, c.region); ok {
			confined = append(confined, choice{both, c.outcome})
		}
	}
	return append(confined, choice{outer, leftAlone})
}

func (r *nginxReader) sitesOf(servers []*directive, outer scope) (sites []*site) {
	byNames := map[string]*site{}
	for _, v := range servers {
		names := serverNames(v)
		if outer.server = ""; len(names) > 0 {
			outer.server = names[0]
		}
		// nginx answers a return before it looks at limits. Such servers are nearly always redirects.
		if len(named(v.block, "return")) > 0 && len(named(v.block, limitReq))+len(named(v.block, limitConn))+len(named(v.block, "location")) == 0 {
			continue
		}
		choices := r.simplify(r.sharpen(r.chooseLocation(v.block, r.scopeOf(v.block, outer), everything, nil)))
		key := strings.Join(slices.Sorted(slices.Values(names)), " ")
		if byNames[key] == nil {
			byNames[key] = &site{at: v.at, names: names}
			sites = append(sites, byNames[key])
		}
		r.addServer(byNames[key], v, choices)
	}
	return sites
}

// addServer tells servers of one name apart by what they listen on, if their limits differ.
func (r *nginxReader) addServer(s *site, v *directive, choices []choice) {
	var addresses []string
	for _, listen := range named(v.block, "listen") {
		addresses = append(addresses, listen.arg(0))
		s.isDefault = s.isDefault || slices.Contains(listen.args, "default_server") || slices.Contains(listen.args, "default")
	}
	same := func(a, b choice) bool {
		return a.outcome == b.outcome && r.covers(a.region, b.region) && r.covers(b.region, a.region)
	}
	switch {
	case len(s.choices) == 0:
		s.choices = choices
	case len(choices) > 0 && !slices.EqualFunc(choices, s.choices, same) && r.spend(len(s.choices)):
		s.choices = append(r.within(r.flag(v.at, "the server that listens on", append(addresses, s.names...)...), choices), s.choices...)
	}
}

func serverNames(server *directive) (names []string) {
	for _, v := range named(server.block, "server_name") {
		for _, name := range v.args {
			if name != "_" && name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// fallbackOf picks the site for a check that has no host, or one that no other site names. If only one site has limits, checks
// then need no host at all.
func fallbackOf(sites []*site) *site {
	withLimits := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return len(s.choices) == 0 })
	switch len(withLimits) {
	case 0:
		return nil
	case 1:
		return withLimits[0]
	}
	// A server without a name can be reached only as the default of its port.
	if i := slices.IndexFunc(withLimits, func(s *site) bool { return len(s.names) == 0 }); i >= 0 {
		return withLimits[i]
	}
	return sites[max(slices.IndexFunc(sites, func(s *site) bool { return s.isDefault }), 0)]
}
