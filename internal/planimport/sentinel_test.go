package planimport_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSentinelFlowRules(t *testing.T) {
	tr := imported(t, "sentinel", `[
	// from the dashboard
	{"resource": "GET:\/qps", "app": "\ud83d\ude80", "count": 5.0, "maxQueueingTimeMs": 500, "warmUpPeriodSec": 10, "refResource": null},
	{"resource": "threads", "count": 2, "grade": 0, "controlBehavior": 2},
	{"resource": "paced", "count": 4, "controlBehavior": 2},
	{"resource": "slow", "count": 0.5, "controlBehavior": 2, "maxQueueingTimeMs": 4000},
	{"resource": "cold", "count": 10, "controlBehavior": 1},
	{"resource": "warming", "count": 10, "controlBehavior": 3, "warmUpPeriodSec": 4, "maxQueueingTimeMs": 600},
	{"resource": "GET:http://stock/{id}", "count": 3},
	{"resource": "/orders/[^/]+", "regex": true, "count": 6, "clusterMode": true},
	{"resource": "查询", "count": 0, "controlBehavior": 2},
]`).notes("4: Settle", "7: spaces checks out", "8: once a second", "9: attr resource", "10: for each instance").each(map[string]int{
		"endpoint=threads": 2, "endpoint=cold": 1, "resource=GET:http://stock/{id}": 3, "endpoint=查询": 0, "endpoint=other": many,
	})
	assert.Equal(t, []int64{0, 250, 500}, tr.waits("endpoint=paced"))
	assert.Equal(t, []int64{0, 2000, 4000}, tr.waits("endpoint=slow"))
	assert.Equal(t, []int64{0, 295, 580}, tr.waits("endpoint=warming"))
	tr.fresh().passes(6, "/orders/1").passes(6, "/orders/2")
	const qps = "endpoint=GET:/qps"
	tr.fresh().wait(600*time.Millisecond).passes(5, qps).wait(899*time.Millisecond).passes(0, qps).wait(time.Millisecond).passes(5, qps)
}

func TestSentinelCallersAndStrategies(t *testing.T) {
	tr := imported(t, "sentinel", `[
{"resource": "stock", "count": 9, "limitApp": "default"},
{"resource": "stock", "count": 5, "limitApp": "cart"},
{"resource": "stock", "count": 2, "limitApp": "other"},
{"resource": "query", "count": 3, "strategy": 2, "refResource": "web"},
{"resource": "read", "count": 4, "strategy": 1, "refResource": "write"}
]`).notes("6: token bucket").needs("attr.app", "attr.entrance", "endpoint").each(map[string]int{
		"endpoint=stock": 9, "endpoint=query entrance=web": 3, "endpoint=query entrance=job": many,
	})
	tr.passes(5, "endpoint=stock app=cart").passes(2, "endpoint=stock app=x").passes(2, "endpoint=stock app=y").passes(0, "endpoint=stock app=z")
	tr.fresh().passes(many, "endpoint=read").passes(many, "endpoint=write").passes(0, "endpoint=read")
}

func TestSentinelHotParametersAndGateways(t *testing.T) {
	tr := imported(t, "sentinel", `[
{"id": 1, "app": "shop", "rule": {"resource": "item", "paramIdx": 1, "count": 3, "burstCount": 2, "durationInSec": 60, "paramFlowItemList": [
  {"object": "42", "classType": "int", "count": 10}, {"object": "13", "classType": "int", "count": 0}]}},
{"resource": "shut", "paramIdx": -1, "count": 0, "burstCount": 5},
{"resource": "paced", "paramIdx": 0, "count": 10, "controlBehavior": 2},
{"resource": "route", "count": 1, "intervalSec": 2, "burst": 3, "paramItem": {"parseStrategy": 2, "fieldName": "X-App"}}
]`).notes("2: continuously").each(map[string]int{
		"endpoint=item arg1=42": 12, "endpoint=item arg1=13": 0, "endpoint=item": many,
		"endpoint=shut arg_last1=x": 0, "endpoint=paced arg0=x": 1, "endpoint=route x-app=a": 4,
	})
	tr.passes(5, "endpoint=item arg1=1").passes(5, "endpoint=item arg1=2").wait(time.Minute).passes(3, "endpoint=item arg1=1")
}

func TestSentinelDegradeRulesOpenAboveTheirRatio(t *testing.T) {
	tr := imported(t, "sentinel", `[
{"resource": "pay", "grade": 1, "count": 0.5, "timeWindow": 10, "minRequestAmount": 4},
{"resource": "ship", "grade": 0, "count": 200, "timeWindow": 5},
{"resource": "mail", "grade": 2, "count": 3, "timeWindow": 5},
{"grade": 1, "count": 0.1, "timeWindow": 5}
]`).notes("2: settles", "3: settles", "4: count of errors", "5: no resource")
	tr.send(2, "endpoint=pay")
	tr.passes(3, "endpoint=pay failed=true").wait(9*time.Second).passes(0, "endpoint=pay").wait(time.Second).passes(many, "endpoint=pay")
	tr.each(map[string]int{"endpoint=ship latency_ms=200": many, "endpoint=ship latency_ms=201": 5})
}

func TestSentinelAuthorityAndSystemRules(t *testing.T) {
	tr := imported(t, "sentinel", `[
{"resource": "admin", "limitApp": "ops,audit", "strategy": 0},
{"resource": "search", "limitApp": "crawler", "strategy": 1},
{"qps": 7, "maxThread": -1, "avgRt": 200, "highestCpuUsage": -1}
]`).notes("2: 429, not a 403", "4: avgRt").each(map[string]int{
		"endpoint=admin app=audit": many, "endpoint=admin app=web": 0, "endpoint=admin": many,
		"endpoint=search app=web": many, "endpoint=x inbound=true": 7,
	})
	assert.EqualValues(t, "denied", tr.send(1, "endpoint=search app=crawler")[0].Reason)
}
