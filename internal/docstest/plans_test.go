package docstest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const plans = "docs/reference/plans.md"

func TestFlashSaleRecipe(t *testing.T) {
	key := examplesOf(t, plans).key("flash-sale")
	for buyer := range 3 {
		clicks := waits(key, 5, fmt.Sprintf(`{"user": %d, "method": "POST", "endpoint": "/sale/tv/buy"}`, buyer))
		assert.Equal(t, []int64{int64(2 * buyer)}, clicks, "a rejected click takes no place in the queue")
	}
}

func TestSheddingRecipe(t *testing.T) {
	page := examplesOf(t, plans)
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
	key := examplesOf(t, plans).key("internal-callers")
	key.Check(`{"user": "a", "ip": "10.20.3.4"}`).Has(`{"allowed": true, "rules": []}`)
	key.Check(`{"user": "svc-importer"}`).Has(`{"rules.#.name": ["overall"]}`)
	key.Check(`{"user": "a"}`).Has(`{"rules.#.name": ["overall", "per-user"]}`)
}

func TestLoadTestRecipeOnlyWatches(t *testing.T) {
	key := examplesOf(t, plans).key("from-load-test")
	key.Check(`{"cost": 96}`).Has(`{"rules.0.allowed": true}`)
	key.Check(`{}`).Has(`{"allowed": true, "rules.0.allowed": false, "rules.0.shadow": true}`)
}

func TestAcrossOwnersRecipe(t *testing.T) {
	key := examplesOf(t, plans).key("whole-app")
	key.Check(`{"user": "acme", "cost": 1000}`).Has(`{"rules.#.remaining": [4000, 0]}`)
	key.Check(`{"user": "other", "cost": 100}`).Has(`{"rules.#.remaining": [3900, 0]}`)
}
