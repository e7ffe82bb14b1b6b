package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestALoggedCheckNamesTheCounterThatRejectedIt(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "r", "match": {"endpoint": ["/items/{id}"]}, "by": ["attr.id"], "limit": 1, "period": "1h"}]}`)
	for _, id := range []string{"AbC", "a%3Fb", "a%2Fb", "%FF", "100%25", "x%20"} {
		check := `{"endpoint": "/items/` + id + `"}`
		assert.Equal(t, 1, key.Passes(2, check))
		logged := team.Get("/v1/decisions?result=rejected").At("items.0.check").Raw
		team.Post("/v1/keys/"+key.ID+"/counters/inspect", logged).Has(`{"rules.0.used": 1}`)
		team.Post("/v1/keys/"+key.ID+"/counters/reset", logged).Has(`{"reset": ["r"]}`)
		key.Check(check).Is(200)
	}
	team.Get("/v1/decisions?endpoint=/items/abc").Has(`{"items.#": 3}`)
}

func TestAResetCanBePreviewed(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(`{"rules": [
		{"name": "user", "by": ["user"], "limit": 1, "period": "1h"}, {"name": "org", "by": ["attr.org"], "limit": 9, "period": "1h"}]}`)
	reset, check := "/v1/keys/"+key.ID+"/counters/reset", `{"user": 1, "attrs": {"org": "x"}}`
	key.Check(check).Is(200)
	team.Post(reset+"?dry_run=true", check).Has(`{"dry_run": true, "counters.#.subject": ["user=1", "attr.org=x"], "counters.1.by": ["attr.org"]}`)
	team.Post(reset, `{"user": 1, "dry_run": true}`).Has(`{"dry_run": true, "reset": ["user"]}`)
	key.Check(check).Is(429)
	team.Get("/v1/audit?search=reset").Has(`{"items": []}`)
	team.Post(reset+"?rule=user", check).Has(`{"dry_run": null, "reset": ["user"]}`)
	key.Check(check).Is(200).Has(`{"rules.1.remaining": 7}`)
}

func TestAQuotaWithAMatchCanBeRead(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"rules": [
		{"name": "large", "match": {"attrs": {"model": ["large"]}}, "algorithm": "calendar", "limit": 9, "period": "month"}]}`)
	key.Check(`{"attrs": {"model": "large"}, "cost": 4}`).Is(200)
	key.Get("/v1/quota").Has(`{"rules": []}`)
	key.Get("/v1/quota?attr.model=large").Has(`{"rules.0.used": 4}`)
	key.Get("/v1/quota?every_rule=true").Has(`{"rules.0.used": 4}`)
}

func TestAMatchCanNameOwners(t *testing.T) {
	t.Parallel()
	const plan = `{"deny": [{"owner": ["b"], "user": ["bad"]}], "rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h",
		"overrides": [{"match": {"owner": ["a"], "user": [42]}, "limit": 3}]}]}`
	team := apitest.Start(t).SignUp(t)
	team.PutPlan("p", plan)
	a, b := team.NewKey(`{"name": "k", "plan": "p", "owner": "a"}`), team.NewKey(`{"name": "k", "plan": "p", "owner": "b"}`)
	assert.Equal(t, 3, a.Passes(4, `{"user": 42}`))
	assert.Equal(t, 1, b.Passes(4, `{"user": 42}`))
	a.Check(`{"user": "bad"}`).Is(200)
	b.Check(`{"user": "bad"}`).Is(403)
	team.Post("/v1/simulate", `{"plan": `+plan+`, "checks": [{"user": 42, "owner": "a"}, {"user": 42}]}`).Has(`{"decisions.#.limit": [3, 1]}`)
}
