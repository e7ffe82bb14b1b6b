package planimport

import (
	"fmt"
	"slices"
	"strings"
)

// The two kinds of limit. Each has its own zones, dry run and inheritance.
const (
	limitReq  = "limit_req"
	limitConn = "limit_conn"
)

// scope is what holds in one block: the http block, a server or a location.
type scope struct {
	// limits are the limit_req and limit_conn directives in force.
	limits []*directive
	dryRun map[string]bool
	// server is the first server_name.
	server string
}

type nginxReader struct {
	*draft
	zones map[string]*directive
	// variables are the map and geo blocks, by the variable that they set.
	variables map[string]*directive
	// scopes[n] holds for the choices whose outcome is n. The first has no limits.
	scopes []scope
	// outcomes finds a scope by its description.
	outcomes    map[string]int
	notedReturn bool
}

func readNginx(d *draft, files []source) {
	r := nginxReader{draft: d, zones: map[string]*directive{}, variables: map[string]*directive{}, scopes: []scope{{}}, outcomes: map[string]int{}}
	all := d.directivesOf(files)
	// A site's file or a snippet is a part of the http block, without the block around it.
	http := slices.Clone(all)
	for _, v := range named(all, "http") {
		http = append(http, v.block...)
	}
	r.declare(http)
	r.addLimits(r.chooseServer(http, r.scopeOf(http, scope{})))
	r.noteTheRest(all)
}

func (r *nginxReader) declare(http []*directive) {
	for _, v := range http {
		switch v.name {
		case limitReq + "_zone", limitConn + "_zone":
			name := zoneOf(v)
			if r.zones[name] != nil {
				r.note(v.at, "the zone %s is defined more than once, and this last one is taken", short(name))
				r.zones[name].taken = true
			}
			r.zones[name] = v
		case "map", "geo":
			r.variables[variableName(v.arg(max(len(v.args)-1, 0)))] = v
		}
	}
}

func zoneOf(v *directive) string {
	zone, ok := v.option("zone")
	if !ok {
		zone = v.arg(0)
	}
	name, _, _ := strings.Cut(defaultsIn(zone), ":")
	return name
}

// scopeOf inherits each kind of limit only if the block has none of that kind.
func (r *nginxReader) scopeOf(block []*directive, outer scope) scope {
	if !r.spend(stepsToKeep + 4*(len(block)+len(outer.limits))) {
		return scope{}
	}
	s := scope{dryRun: map[string]bool{}, server: outer.server}
	for _, kind := range []string{limitReq, limitConn} {
		own := named(block, kind)
		if len(own) == 0 {
			own = named(outer.limits, kind)
		}
		for _, v := range own {
			v.taken, r.sawLimit = true, true
		}
		s.limits, s.dryRun[kind] = append(s.limits, own...), outer.dryRun[kind]
		for _, v := range named(block, kind+"_dry_run") {
			setting := r.filled(v.at, v.name, v.arg(0))
			if s.dryRun[kind] = strings.EqualFold(setting, "on"); !s.dryRun[kind] && !strings.EqualFold(setting, "off") {
				r.note(v.at, "%s is %q, which is neither on nor off. It is taken as off", v.name, short(setting))
			}
		}
	}
	return s
}

// outcomeOf gives blocks that have the same limits the same outcome, so that choices between them can be dropped.
func (r *nginxReader) outcomeOf(s scope) int {
	if len(s.limits) == 0 || r.err != nil {
		return leftAlone
	}
	description := fmt.Appendf(nil, "%q %v", s.server, s.dryRun)
	for _, v := range s.limits {
		description = fmt.Appendf(description, " %s %q", v.name, v.args)
	}
	if r.spend(stepsToScan*len(description)) && r.outcomes[string(description)] == leftAlone {
		r.outcomes[string(description)], r.scopes = len(r.scopes), append(r.scopes, s)
	}
	return r.outcomes[string(description)]
}

// noteTheRest names whatever limits and has not been dealt with.
func (r *nginxReader) noteTheRest(block []*directive) {
	for _, v := range block {
		switch {
		case v.taken:
		case v.name == limitReq+"_zone" || v.name == limitConn+"_zone":
			r.leaveOut(v.at, "no location or server that was read uses the zone %s", short(zoneOf(v)))
		case v.name == limitReq || v.name == limitConn:
			r.leaveOut(v.at, "%s is outside the http block's servers and locations", v.name)
		case slices.Contains([]string{"limit_rate", "proxy_limit_rate", "proxy_download_rate", "proxy_upload_rate"}, v.name) && v.arg(0) != "0":
			r.leaveOut(v.at, "%s limits bandwidth, which only nginx can do", v.name)
		case v.name == "limit_zone" || strings.HasPrefix(v.name, "dynamic_limit_req"):
			r.leaveOut(v.at, "%s is no directive of today's nginx", short(v.name))
		case slices.Contains(v.args, limitReq) || slices.Contains(v.args, limitConn):
			r.leaveOut(v.at, "a limit is among the words of %s. Is a ; missing before it?", short(v.name))
		case strings.Contains(v.name, "_by_lua") && luaLimits.MatchString(strings.Join(v.args, " ")):
			r.leaveOut(v.at, "this Lua code seems to limit requests, and Lua is not read")
		}
		if v.name != "map" && v.name != "geo" {
			r.noteTheRest(v.block)
		}
	}
}
