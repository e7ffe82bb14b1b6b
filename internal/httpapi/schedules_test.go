package httpapi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// testdata/schedules.json has the decisions that schedules lead to.

func until(clock *apitest.Clock, left time.Duration) string {
	return `"time": {"until": "` + clock.Now().Add(left).Format(time.RFC3339Nano) + `"}`
}

func TestBlockThatEndsSaysWhen(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	team := apitest.Start(t, clock.Drive).SignUp(t)
	team.PutPlan("p", `{"deny": [{"user": ["ann"], `+until(clock, 90*time.Second)+`}]}`)
	key := team.NewKey(`{"name": "k", "plan": "p", "allowed_ips": ["192.0.2.1"]}`)
	const ann = `{"user": "ann", "ip": "192.0.2.1"}`
	for _, route := range []string{"/v1/check", "/v1/record"} {
		assert.Equal(t, "90", key.Post(route, ann).Is(403).Has(`{"reason": "denied", "retry_after_ms": 90000}`).Header.Get("Retry-After"))
	}
	assert.Empty(t, key.Check(`{"user": "ann", "ip": "192.0.2.2"}`).Is(403).Header.Get("Retry-After"), "the key will still refuse this address")
	clock.Advance(90 * time.Second)
	key.Check(ann).Is(200)
}

func TestCountersOutsideTheirSpanAreReadAndResetWithEveryRule(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "sale", "match": {"endpoint": ["/items/{id}"], ` + until(clock, time.Minute) + `},
			"by": ["attr.id"], "algorithm": "sliding_log", "limit": 5, "period": "1h",
			"overrides": [{"match": {` + until(clock, time.Minute) + `}, "limit": 9}]}]}`)
		const check = `{"endpoint": "/items/7"}`
		inspect, reset := "/v1/keys/"+key.ID+"/counters/inspect", "/v1/keys/"+key.ID+"/counters/reset"
		key.Check(check).Is(200)
		team.Post(inspect, check).Has(`{"rules.0.used": 1, "rules.0.limit": 9}`)
		clock.Advance(time.Minute)
		team.Post(inspect, check).Has(`{"rules": []}`)
		team.Post(inspect+"?every_rule=true", check).Has(`{"rules.0.subject": "attr.id=7", "rules.0.used": 1, "rules.0.limit": 5}`)
		team.Post(reset+"?every_rule=true", check).Has(`{"reset": ["sale"]}`)
		key.Get("/v1/quota?every_rule=true&endpoint=/items/7").Has(`{"rules.0.used": 0}`)
	})
}
