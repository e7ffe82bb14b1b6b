package planimport

import (
	"cmp"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// kongWindow is one of a plugin's limits.
type kongWindow struct {
	name string
	spec plan.RuleSpec
}

// identifier is what a plugin counts by for some of its checks.
type identifier struct {
	name   string
	by     []string
	checks []choice
}

func (r *kongReader) addPlugin(p *kongPlugin, list []choice) {
	windows, setting := r.basicWindows, "limit_by"
	if p.node.get("name").String() == kongAdvanced {
		windows, setting = r.advancedWindows, "identifier"
	}
	title := cmp.Or(strings.Join(strings.Fields(p.consumer+" "+p.group+" "+p.service+" "+p.route), " "), "global")
	limits := windows(p)
	for _, id := range r.identifiersOf(p, setting) {
		checks := r.narrow(list, id.checks)
		for _, w := range limits {
			w.spec.By, w.spec.Message = id.by, p.config.get("error_message").String()
			r.add(rule{at: p.node.at, title: strings.TrimSpace(title + " " + w.name + " " + id.name), spec: w.spec}, checks)
		}
	}
}

// basicWindows are fixed, and follow the calendar in UTC.
func (r *kongReader) basicWindows(p *kongPlugin) (windows []kongWindow) {
	units := []string{"second", "minute", "hour", "day", "month", "year"}
	if !hasAny(p.config, units...) {
		r.leaveOut(p.node.at, "the plugin has no second, minute, hour, day, month or year")
	}
	for _, unit := range units {
		read := numbers{draft: r.draft, of: p.config}
		spec := window(int64(read.get(unit, 0)), timeUnits[unit])
		if unit == "month" || unit == "year" {
			spec.Algorithm, spec.Period = "calendar", wire.Text(unit)
		}
		if p.config.get(unit) != nil && !read.unsound {
			windows = append(windows, kongWindow{unit, spec})
		}
	}
	return windows
}

func (r *kongReader) advancedWindows(p *kongPlugin) (windows []kongWindow) {
	limits, sizes := p.config.get("limit").list(), p.config.get("window_size").list()
	if len(limits) != len(sizes) || len(limits) == 0 {
		r.leaveOut(p.node.at, "the plugin needs as many values in limit as in window_size, and at least one")
		return nil
	}
	slides := r.filled(p.node.at, "window_type", p.config.get("window_type").String()) != "fixed"
	for i := 0; i < len(limits) && r.spend(stepsToWrite); i++ {
		limit, hasLimit := r.number(limits[i].at, "limit", limits[i].text)
		seconds, hasSize := r.number(sizes[i].at, "window_size", sizes[i].text)
		spec := window(int64(limit), time.Duration(*duration(seconds, time.Second)))
		if slides {
			spec.Algorithm = "sliding_window"
		}
		if hasLimit && hasSize {
			windows = append(windows, kongWindow{string(spec.Period), spec})
		}
	}
	r.noteAdvanced(p, slides)
	return windows
}

func (r *kongReader) noteAdvanced(p *kongPlugin, slides bool) {
	if slides {
		penalty := ", and counts rejected requests too"
		if r.switched(p.config, "disable_penalty", false) {
			penalty = ""
		}
		r.note(p.node.at, "Kong estimates a sliding window from the last two fixed ones%s. The plan counts the allowed checks of the last period, in ten cells", penalty)
	}
	if r.switched(p.config, "enforce_consumer_groups", false) {
		r.note(p.node.at, "with enforce_consumer_groups, a group's limits hold only where this plugin does. In the plan they hold on every route without a limit of its own")
	}
	if r.switched(p.config.get("throttling"), "enabled", false) {
		r.leaveOut(p.config.get("throttling").at, "throttling. A request over the limit is rejected, not retried")
	}
}

// identifiersOf ends with the address, by which Kong counts a request that lacks what the plugin asks for.
func (r *kongReader) identifiersOf(p *kongPlugin, setting string) []identifier {
	byAddress := identifier{by: []string{fieldIP}, checks: only(everything)}
	kinds := p.config.get("compound_identifier").texts()
	if len(kinds) == 0 {
		kinds = []string{cmp.Or(r.filled(p.node.at, setting, p.config.get(setting).String()), "consumer")}
	}
	own := identifier{checks: only(everything)}
	for _, kind := range kinds {
		field, needed, known := r.identifierPart(p, kind)
		if !known {
			r.leaveOut(p.node.at, "%s is %q, which is not one of Kong's", setting, short(kind))
			return nil
		}
		if own.checks = r.narrow(own.checks, only(needed)); field != "" {
			own.by = distinct(append(own.by, field))
		}
	}
	byAddress.name, byAddress.checks = "by ip", r.opposite(own.checks)
	return []identifier{own, byAddress}
}

// identifierPart returns no field if all the checks that have this part have the same value for it.
func (r *kongReader) identifierPart(p *kongPlugin, kind string) (field string, needed region, known bool) {
	switch kind {
	case "ip":
		return fieldIP, everything, true
	case "path":
		return "", r.equalOrFlag(p.node.at, "the path", fieldEndpoint, p.config.get("path").String()), true
	case "consumer":
		field = fieldUser
	case "credential":
		field = r.attr("credential", "the id of the request's credential")
	case "header":
		field = r.header(p.config.get("header_name").String())
	case "consumer-group":
		if field = r.group(); p.group != "" {
			return "", everything, true
		}
	case "service":
		if field = r.attr("service", "the name of Kong's service"); p.service != "" || p.route != "" {
			return "", everything, true
		}
	case "route":
		if field = r.attr("route", "the name of Kong's route"); p.route != "" {
			return "", everything, true
		}
	}
	return field, where(field, isPresent), field != ""
}
