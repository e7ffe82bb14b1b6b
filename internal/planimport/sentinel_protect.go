package planimport

import (
	"math"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const gradeSlowCalls, gradeErrorRatio, gradeErrorCount = 0, 1, 2

func (r *sentinelReader) readDegrade(n *node) {
	read := &numbers{draft: r.draft, of: n}
	spec := plan.RuleSpec{Algorithm: "breaker", Period: wire.Text(duration(read.get("statIntervalMs", 1000), time.Millisecond).String())}
	spec.MinCalls, spec.OpenFor = count(read.count("minRequestAmount", 5)), duration(read.get("timeWindow", 0), time.Second)
	title := n.get("resource").String()
	switch threshold := read.get("count", 0); read.code("grade", gradeSlowCalls, gradeErrorCount) {
	case gradeSlowCalls:
		title += " slow"
		spec.Slow, spec.SlowRatio = duration(math.Round(threshold), time.Millisecond), justOver(read.get("slowRatioThreshold", 1))
	case gradeErrorRatio:
		title += " errors"
		if spec.ErrorRatio = justOver(threshold); threshold > 1 {
			r.leaveOut(n.at, "an error ratio of %v is above 1, so Sentinel ignores the rule", threshold)
			return
		}
	default:
		r.leaveOut(n.at, "the degrade rule for %s goes by a count of errors, and a breaker only by their share. Write one with error_ratio", short(title))
		return
	}
	if !read.unsound {
		var checks region
		checks, spec.By = r.resource(n)
		r.add(rule{at: n.at, title: title, spec: spec}, only(checks))
	}
}

// justOver is the next share that a breaker can tell apart. Sentinel opens above its ratio, and a breaker on reaching it.
func justOver(ratio float64) *float64 {
	return new(min((math.Round(ratio*algorithm.WholeShare)+1)/algorithm.WholeShare, 1))
}

func (r *sentinelReader) readSystem(n *node) {
	setting := func(key string) (float64, bool) {
		value := n.get(key)
		if value == nil || strings.HasPrefix(value.text, "-") { // -1 is off
			return 0, false
		}
		return r.number(value.at, key, value.text)
	}
	inbound := only(where(r.attr("inbound", "true, if the call is inbound (EntryType.IN)"), equals, "true"))
	if threads, on := setting("maxThread"); on {
		r.add(rule{at: n.at, title: "system threads", spec: slots(int64(threads))}, inbound)
	}
	if qps, on := setting("qps"); on {
		spec := window(int64(qps), time.Second)
		spec.Algorithm, spec.Cells = "sliding_window", count(2)
		r.add(rule{at: n.at, title: "system qps", spec: spec}, inbound)
	}
	for _, key := range []string{"avgRt", "highestCpuUsage", "highestSystemLoad"} {
		if _, on := setting(key); on {
			r.leaveOut(n.get(key).at, "%s is measured inside the process. The nearest thing is an adaptive rule, to which the service reports its latency and CPU", key)
		}
	}
}
