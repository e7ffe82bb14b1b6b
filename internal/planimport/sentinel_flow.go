package planimport

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// Sentinel's codes.
const (
	gradeThreads, gradeQPS = 0, 1

	behaviorReject, behaviorWarmUp, behaviorPace, behaviorWarmUpAndPace = 0, 1, 2, 3

	strategyDirect, strategyRelate, strategyChain = 0, 1, 2
)

// code reads a setting whose values are 0 to highest.
func (n *numbers) code(key string, fallback, highest int64) int64 {
	value := n.count(key, fallback)
	if value > highest {
		n.fail(n.of.get(key).at, "%s must be from 0 to %d, not %d", key, highest, value)
		n.unsound = true
	}
	return value
}

func (r *sentinelReader) readFlow(n *node) {
	read := &numbers{draft: r.draft, of: n}
	strategy := read.code("strategy", strategyDirect, strategyChain)
	spec, kind := r.flowSpec(read, strategy == strategyRelate)
	if read.unsound {
		return
	}
	r.noteCluster(n)
	checks, by := r.resource(n)
	callers, caller := r.callersOf(n)
	limit := rule{at: n.at, title: strings.Join(strings.Fields(n.get("resource").String()+" "+caller+" "+kind), " "), spec: spec}
	if limit.spec.By = by; strategy == strategyDirect {
		if caller == "other" {
			limit.spec.By = append(limit.spec.By, r.caller())
		}
		r.add(limit, r.narrow(only(checks), callers))
		return
	}
	r.addReferring(n, limit, strategy, checks, callers)
}

// addReferring is for the strategies that have a refResource. They go by the traffic of all callers, whomever they then reject.
func (r *sentinelReader) addReferring(n *node, limit rule, strategy int64, checks region, callers []choice) {
	reference := n.get("refResource").String()
	if reference == "" {
		r.leaveOut(n.at, "the rule has no refResource, so Sentinel ignores it")
		return
	}
	if strategy == strategyRelate {
		limit.title, limit.count, limit.spec.By = limit.title+" while "+reference, new(r.resourceNamed(n.at, reference)), nil
	} else {
		entrance := r.attr("entrance", "the name of the context through which the call came in")
		checks, _ = r.intersect(checks, r.equalOrFlag(n.at, "the entrance", entrance, reference))
		if limit.title += " via " + reference; len(callers[0].conditions) > 0 {
			limit.count = &checks
		}
	}
	if len(callers) > 1 {
		r.note(n.at, "Sentinel counts the callers that other rules name toward this limit too, and the plan does not")
	}
	r.add(limit, r.narrow(only(checks), callers))
}

func (r *sentinelReader) callersOf(n *node) (callers []choice, title string) {
	switch caller := cmp.Or(n.get("limitApp").String(), "default"); caller {
	case "default":
		return only(everything), ""
	case "other":
		if names := r.callers[n.get("resource").String()]; len(names) > 0 && r.spend(len(names)*stepsToKeep) {
			callers = choose(leftAlone, r.equalOrFlag(n.at, "limitApp", r.caller(), names...))
		}
		return append(callers, choice{where(r.caller(), isPresent), limited}), caller
	default:
		return only(r.equalOrFlag(n.at, "limitApp", r.caller(), caller)), caller
	}
}

// flowSpec also returns a word that tells this kind of rule from others for the same resource.
func (r *sentinelReader) flowSpec(read *numbers, relates bool) (spec plan.RuleSpec, kind string) {
	rate := read.get("count", 0)
	if read.code("grade", gradeQPS, gradeQPS) == gradeThreads {
		return slots(int64(rate)), "threads"
	}
	behavior := read.code("controlBehavior", behaviorReject, behaviorWarmUpAndPace)
	if behavior == behaviorReject || rate == 0 {
		spec = window(int64(rate), time.Second)
		if spec.Algorithm, spec.Cells = "sliding_window", count(2); relates {
			spec.Algorithm, spec.Cells = "", nil
			r.note(read.of.at, "Sentinel rejects while refResource's last second is at the limit. The plan has a token bucket, so a short pause lets a check through")
		}
		return spec, ""
	}
	// A count of 0.5 is 5 in 10 s.
	seconds := 1.0
	for rate*seconds != math.Trunc(rate*seconds) && seconds < 1000 {
		seconds *= 10
	}
	spec = per(int64(math.Round(rate*seconds)), *duration(seconds, time.Second))
	if spec.MaxWait = duration(read.get("maxQueueingTimeMs", 500), time.Millisecond); behavior == behaviorPace {
		spec.Algorithm = "leaky_bucket"
		return spec, "paced"
	}
	spec.Algorithm, spec.Warmup = "warm_up", duration(read.get("warmUpPeriodSec", 10), time.Second)
	if behavior == behaviorWarmUp {
		spec.MaxWait = duration(0, time.Second)
		r.note(read.of.at, "Sentinel's warm-up lets a second's allowance through together. warm_up spaces checks out, "+
			"so one passes of those that arrive together. Raise max_wait to queue them")
	} else {
		r.note(read.of.at, "Sentinel narrows the spacing once a second as it warms up, and the plan with each check")
	}
	return spec, "warm-up"
}

// readParam ignores limitApp, as Sentinel does for hot parameters.
func (r *sentinelReader) readParam(n *node) {
	read := &numbers{draft: r.draft, of: n}
	spec := r.valueSpec(read, "durationInSec", "burstCount", "maxQueueingTimeMs", 0)
	index, fromEnd := strings.CutPrefix(cmp.Or(n.get("paramIdx").String(), "0"), "-")
	position, ok := r.whole(n.at, "paramIdx", index)
	if read.unsound || !ok {
		return
	}
	name, meaning := fmt.Sprintf("arg%d", position), fmt.Sprintf("the call's argument at paramIdx %d", position)
	if fromEnd {
		name, meaning = fmt.Sprintf("arg_last%d", position), fmt.Sprintf("the call's argument at paramIdx -%d", position)
	}
	r.noteCluster(n)
	field := r.attr(name, "%s", meaning)
	checks, by := r.resource(n)
	spec.By = slices.Concat(by, []string{field})
	limit := rule{at: n.at, title: n.get("resource").String() + " " + name, spec: spec}
	exempt := r.readItems(&limit, n.get("paramFlowItemList").list(), field, read.count("burstCount", 0))
	r.add(limit, append(choose(leftAlone, exempt...), choice{checks, limited}))
}

// readItems gives single values their own limits, the last for a value first. It returns the values whose limit is unknown.
func (r *sentinelReader) readItems(limit *rule, items []*node, field string, extra int64) (exempt []region) {
	for i := len(items) - 1; i >= 0 && r.spend(stepsToKeep); i-- {
		read := numbers{draft: r.draft, of: items[i]}
		own := plan.Allowance{Limit: count(read.count("count", 0))}
		value, ok := r.equal(items[i].at, field, items[i].get("object").String())
		switch {
		case !ok || items[i].get("count") == nil:
			r.leaveOut(items[i].at, "an entry of paramFlowItemList lacks its object or its count")
		case read.unsound:
			exempt = append(exempt, value)
		default:
			if limit.spec.Algorithm == "" && *own.Limit > 0 && extra > 0 {
				own.Burst = count(int64(*own.Limit) + extra)
			}
			limit.overrides = append(limit.overrides, override{value, own})
		}
	}
	return exempt
}

// valueSpec is for hot-parameter and gateway rules, which count alike but name their settings differently.
func (r *sentinelReader) valueSpec(read *numbers, periodKey, burstKey, waitKey string, defaultWait float64) plan.RuleSpec {
	limit := int64(read.get("count", 0))
	if read.code("grade", gradeQPS, gradeQPS) == gradeThreads {
		return slots(limit)
	}
	spec := per(limit, *duration(read.get(periodKey, 1), time.Second))
	if read.code("controlBehavior", behaviorReject, behaviorWarmUpAndPace) == behaviorPace {
		spec.Algorithm, spec.MaxWait = "leaky_bucket", duration(read.get(waitKey, defaultWait), time.Millisecond)
		return spec
	}
	if extra := read.count(burstKey, 0); extra > 0 && limit > 0 {
		spec.Burst = count(limit + extra)
	}
	if limit > 1 {
		r.note(read.of.at, "Sentinel refills this bucket only once a whole period has passed, and the plan does so continuously")
	}
	return spec
}

func (r *sentinelReader) readGateway(n *node) {
	read := &numbers{draft: r.draft, of: n}
	spec := r.valueSpec(read, "intervalSec", "burst", "maxQueueingTimeoutMs", 500)
	item := n.get("paramItem")
	if item.get("pattern").String() != "" || n.get("interval") != nil {
		r.leaveOut(n.at, "a gateway rule with a pattern, or with the dashboard's interval in place of intervalSec")
		return
	}
	if item != nil {
		of, name := &numbers{draft: r.draft, of: item}, item.get("fieldName").String()
		switch strategy := of.code("parseStrategy", 0, 4); strategy {
		case 0:
			spec.By = []string{fieldIP}
		case 1:
			spec.By = []string{r.host()}
		case 2:
			spec.By = []string{r.header(name)}
		default:
			spec.By = []string{r.attr(name, "the request's parameter or cookie %s", short(name))}
		}
		read.unsound = read.unsound || of.unsound
	}
	if name := n.get("resource").String(); !read.unsound {
		r.add(rule{at: n.at, title: name, spec: spec}, only(r.resourceNamed(n.at, name)))
	}
}
