package planimport

import (
	"regexp"
	"slices"
	"strings"
)

type sentinelReader struct {
	*draft
	// callers are those that flow rules name, by resource. The limitApp other stands for all the rest.
	callers map[string][]string
}

func readSentinel(d *draft, files []source) {
	var rules []*node
	for _, root := range d.documents(files...) {
		rules = append(rules, sentinelRules(root)...)
	}
	r := sentinelReader{d, map[string][]string{}}
	r.meanings[fieldEndpoint] = "the name of Sentinel's resource"
	for _, n := range rules {
		if caller := n.get("limitApp").String(); isFlowRule(n) && !slices.Contains([]string{"", "default", "other"}, caller) {
			r.callers[n.get("resource").String()] = append(r.callers[n.get("resource").String()], caller)
		}
	}
	for _, n := range rules {
		if r.sawLimit = true; r.spend(stepsToKeep) {
			r.read(n)
		}
	}
}

// sentinelRules finds rules at any depth, since the dashboard and the configuration stores each wrap them in their own way.
func sentinelRules(n *node) (rules []*node) {
	isRule := n.get("resource").String() != "" && hasAny(n, "count", "limitApp", "threshold") || isSystemRule(n) ||
		n.get("count") != nil && hasAny(n, "grade", "limitApp")
	if isRule && n.get("rule", "resource") == nil {
		return []*node{n}
	}
	for _, item := range n.items {
		rules = append(rules, sentinelRules(item)...)
	}
	for _, key := range n.keys {
		rules = append(rules, sentinelRules(n.fields[key])...)
	}
	return rules
}

func hasAny(n *node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.get(key) != nil })
}

// A file does not say which kind of rule it holds, so the fields must.
func isSystemRule(n *node) bool {
	return n.get("count") == nil && hasAny(n, "qps", "maxThread", "avgRt", "highestSystemLoad", "highestCpuUsage")
}
func isParamRule(n *node) bool { return hasAny(n, "paramIdx", "paramFlowItemList", "durationInSec") }
func isGatewayRule(n *node) bool {
	return hasAny(n, "resourceMode", "intervalSec", "interval", "paramItem", "burst")
}
func isDegradeRule(n *node) bool {
	return hasAny(n, "timeWindow", "minRequestAmount", "slowRatioThreshold", "statIntervalMs")
}
func isFlowRule(n *node) bool {
	return n.get("count") != nil && !isParamRule(n) && !isGatewayRule(n) && !isDegradeRule(n)
}

func (r *sentinelReader) read(n *node) {
	switch {
	case isSystemRule(n):
		r.readSystem(n)
	case n.get("resource").String() == "":
		r.leaveOut(n.at, "the rule has no resource, so Sentinel ignores it")
	case n.get("threshold") != nil:
		r.leaveOut(n.at, "a rule with a threshold is for Sentinel's Go edition, whose codes differ from Java's")
	case isFlowRule(n):
		r.readFlow(n)
	case n.get("count") == nil && hasAny(n, "grade", "controlBehavior", "paramIdx", "timeWindow"):
		r.leaveOut(n.at, "the rule for %s has no count", short(n.get("resource").String()))
	case n.get("count") == nil:
		r.readAuthority(n)
	case isParamRule(n):
		r.readParam(n)
	case isDegradeRule(n):
		r.readDegrade(n)
	default:
		r.readGateway(n)
	}
}

// resource is the checks of a resource, and what a rule must count them by if there are several.
func (r *sentinelReader) resource(n *node) (checks region, by []string) {
	name := n.get("resource").String()
	if r.switched(n, "regex", false) {
		regex := r.readRegex("^(?:" + name + ")$")
		if regex.partial {
			regex.patterns = nil
		}
		return r.regexPaths(n.at, regex, "the resource", name)[0], []string{fieldEndpoint}
	}
	return r.resourceNamed(n.at, name), nil
}

func (r *sentinelReader) resourceNamed(at place, name string) region {
	// A URL would lose its host, and so could not be told from another.
	if !strings.Contains(name, "://") && strings.TrimSpace(name) == name && !placeholder.MatchString(name) && r.isEndpoint(name) {
		return where(fieldEndpoint, fitsPattern, pathCaptures.ReplaceAllString(name, "*"))
	}
	return r.equalOrFlag(at, "the resource", r.attr("resource", "the name of Sentinel's resource"), name).
		with(at.note("the resource %s cannot be an endpoint. Send it as the attr resource", short(name)))
}

var pathCaptures = regexp.MustCompile(`\{[\w.-]+\}`)

func (r *sentinelReader) caller() string {
	return r.attr("app", "the caller, which Sentinel calls the origin")
}

func (r *sentinelReader) noteCluster(n *node) {
	if r.switched(n, "clusterMode", false) && n.get("clusterConfig", "thresholdType").String() != "1" {
		r.note(n.at, "with thresholdType 0, count is for each instance. Multiply the limit by their number")
	}
}

// readAuthority lets a check without a caller pass, as Sentinel does.
func (r *sentinelReader) readAuthority(n *node) {
	checks, _ := r.resource(n)
	names := slices.DeleteFunc(strings.Split(n.get("limitApp").String(), ","), func(name string) bool { return name == "" })
	if len(names) == 0 {
		r.leaveOut(n.at, "the authority rule names no caller, so Sentinel ignores it")
		return
	}
	if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) != name }) {
		r.note(n.get("limitApp").at, "Sentinel takes the spaces in limitApp for a part of a caller's name, and so does the plan")
	}
	listed := r.equalOrFlag(n.at, "limitApp", r.caller(), names...)
	title := n.get("resource").String() + " allowed callers"
	read := numbers{draft: r.draft, of: n}
	switch strategy := read.count("strategy", 0); {
	case read.unsound:
	case strategy == 0:
		r.refuse(n.at, title, r.narrow(only(checks), []choice{{listed, leftAlone}, {where(r.caller(), isPresent), limited}}))
	case strategy == 1:
		r.refuse(n.at, title, r.narrow(only(checks), only(listed)))
	default:
		r.fail(n.at, "the strategy of an authority rule must be 0 or 1, not %d", strategy)
	}
}
