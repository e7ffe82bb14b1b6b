package docstest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

const (
	plans   = "docs/reference/plans.md"
	recipes = "docs/guides/recipes.md"
)

func TestFlashSaleRecipe(t *testing.T) {
	key := examplesOf(t, recipes).key("flash-sale")
	for buyer := range 3 {
		clicks := waits(key, 5, fmt.Sprintf(`{"user": %d, "method": "POST", "endpoint": "/sale/tv/buy"}`, buyer))
		assert.Equal(t, []int64{int64(2 * buyer)}, clicks, "a rejected click takes no place in the queue")
	}
}

func TestSheddingRecipe(t *testing.T) {
	page := examplesOf(t, recipes)
	const batch, anonymous, member = `{"attrs": {"priority": "batch"}, "cost": 50}`, `{"cost": 50}`, `{"user": "a", "cost": 50}`
	key := page.key("priorities")
	assert.Equal(t, []int{12, 4, 4}, []int{key.Passes(20, batch), key.Passes(20, anonymous), key.Passes(20, member)})

	// Members who need all the capacity get it, although batch work always asks first.
	var batches, members int
	for tenth := range 60 {
		page.Advance(100 * time.Millisecond)
		if b, m := key.Passes(2, batch), key.Passes(2, member); tenth >= 50 {
			batches, members = batches+b, members+m
		}
	}
	assert.Equal(t, []int{0, 20}, []int{batches, members})
}

func TestInternalCallersRecipe(t *testing.T) {
	key := examplesOf(t, recipes).key("internal-callers")
	key.Check(`{"user": "a", "ip": "10.20.3.4"}`).Has(`{"allowed": true, "rules": []}`)
	key.Check(`{"user": "svc-importer"}`).Has(`{"rules.#.name": ["overall"]}`)
	key.Check(`{"user": "a"}`).Has(`{"rules.#.name": ["overall", "per-user"]}`)
}

func TestLoadTestRecipeOnlyWatches(t *testing.T) {
	key := examplesOf(t, recipes).key("from-load-test")
	key.Check(`{"cost": 96}`).Has(`{"rules.0.allowed": true}`)
	key.Check(`{}`).Has(`{"allowed": true, "rules.0.allowed": false, "rules.0.shadow": true}`)
}

func TestLimitsAcrossOwnersExample(t *testing.T) {
	examples := examplesOf(t, plans)
	key, another := examples.key("shared-backend"), examples.key("shared-backend")
	assert.Equal(t, 10, key.Passes(12, `{"endpoint": "/login", "ip": "203.0.113.7"}`))
	key.Check(`{"cost": 90}`).Has(`{"rules.#.remaining": [0, 4900]}`)
	another.Check(`{"endpoint": "/login", "ip": "203.0.113.7"}`).Is(429)
	another.Check(`{"cost": 100}`).Has(`{"rules.#.remaining": [0, 4800]}`)
}

func TestWindowsForgetWhenTheTableSays(t *testing.T) {
	team := apitest.Start(t, apitest.Embedded).SignUp(t)
	for algorithm, wait := range map[string]int64{"fixed_window": 40_000, "sliding_window": 58_000, "sliding_log": 60_000} {
		answer := team.Post("/v1/simulate", `{"checks": [{"at": "2027-01-01T12:00:20Z"}, {}],
			"plan": {"rules": [{"name": "r", "algorithm": "`+algorithm+`", "limit": 1, "period": "1m"}]}}`)
		assert.Equal(t, wait, answer.At("decisions.1.retry_after_ms").Int(), algorithm)
	}
}
