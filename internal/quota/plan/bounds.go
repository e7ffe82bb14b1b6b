package plan

import (
	"maps"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Limits of the lists in a new plan, and of the checks that a simulation sends with it.
const (
	maxEntries         = 50_000
	maxValues          = 300_000
	maxAttrNames       = 50_000
	MaxSimulatedChecks = 10_000
)

type fields = map[string]*wire.Bounds

var (
	valueBounds = &wire.Bounds{Limit: &wire.Limit{Most: maxValues, Text: "a plan may list at most 300,000 values"}}
	attrBounds  = &wire.Bounds{Each: valueBounds, Limit: &wire.Limit{Most: maxAttrNames, Text: "a plan's matches may name at most 50,000 attrs"}}
	matchBounds = &wire.Bounds{Fields: fields{
		"owner": valueBounds, "user": valueBounds, "ip": valueBounds, "method": valueBounds, "endpoint": valueBounds, "attrs": attrBounds,
		"prefix": {Fields: fields{"user": valueBounds, "attrs": attrBounds}}, "present": valueBounds, "absent": valueBounds,
		"time": {Fields: fields{"days": valueBounds}},
	}}
	entryBounds = &wire.Bounds{Each: matchBounds, Limit: &wire.Limit{
		Most: maxEntries, Text: "a plan may have at most 50,000 entries in allow, deny and except; one entry can list many values",
	}}
	ruleBounds = &wire.Bounds{Fields: fields{
		"match": matchBounds, "count": matchBounds, "except": entryBounds, "by": valueBounds,
		"price": {
			Each:  &wire.Bounds{Fields: fields{"match": matchBounds, "per": valueBounds}},
			Limit: &wire.Limit{Most: maxPrices, Text: "a plan may have at most 10,000 prices"},
		},
		"overrides": {
			Each:  &wire.Bounds{Fields: fields{"match": matchBounds}},
			Limit: &wire.Limit{Most: MaxOverrides, Text: "a plan may have at most 10,000 overrides"},
		},
	}}
	planFields = fields{
		"allow": entryBounds, "deny": entryBounds,
		"rules": {Each: ruleBounds, Limit: &wire.Limit{Most: MaxRules, Text: "a plan may have at most 64 rules"}},
	}
	bodyBounds  = boundsOfBody()
	termsBounds = &wire.Bounds{Fields: fields{"limits": {Limit: &wire.Limit{Most: MaxRules, Text: "an owner's terms may name at most 64 rules"}}}}
)

// boundsOfBody covers both a plan by itself and a simulation.
func boundsOfBody() *wire.Bounds {
	body := maps.Clone(planFields)
	body["plan"] = &wire.Bounds{Fields: planFields}
	body["checks"] = &wire.Bounds{Limit: &wire.Limit{
		Most: MaxSimulatedChecks, Kind: fault.TooLarge, Text: "a simulation may have at most 10,000 checks",
	}}
	body["grants"] = &wire.Bounds{Limit: &wire.Limit{Most: 100, Text: "a simulation may have at most 100 grants"}}
	return &wire.Bounds{Fields: body}
}
