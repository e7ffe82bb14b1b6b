package httpapi_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// twoNodes is for tests that crowd the nodes with callers. They do not run in parallel: on a busy machine, one's
// callers would hold up another's database calls until those time out.
func twoNodes(t *testing.T, options ...apitest.Option) (*apitest.Team, [2]*apitest.API) {
	first := apitest.Start(t, append([]apitest.Option{apitest.Shared}, options...)...)
	return first.SignUp(t), [2]*apitest.API{first, first.Another(t)}
}

func TestTwoNodesPassExactlyTheLimit(t *testing.T) {
	team, nodes := twoNodes(t, apitest.NewClock().Drive)
	for algorithm, fields := range map[string]string{
		"token_bucket": `"period": "366d"`, "leaky_bucket": `"period": "366d", "burst": 1000, "max_wait": "0s"`,
		"fixed_window": `"period": "366d"`, "sliding_window": `"period": "366d"`, "sliding_log": `"period": "366d"`,
		"calendar": `"period": "year"`, "concurrency": `"ttl": "1h"`,
		// At a thousand a second, the thousandth check of a cold start waits 999.5 ms and the next 1,000.5.
		"warm_up": `"period": "1s", "warmup": "1ms", "max_wait": "1s"`,
	} {
		key := team.KeyOn(fmt.Sprintf(`{"rules": [{"name": "r", "algorithm": %q, "limit": 1000, %s}]}`, algorithm, fields))
		apitest.Eventually(t, "the other node has the plan", func() bool { return key.Via(nodes[1]).Check(`{"dry_run": true}`).Status == 200 })
		passed := together(64, func(caller int) int { return key.Via(nodes[caller%2]).Passes(18, `{}`) })
		assert.Equal(t, 1000, passed, algorithm)
	}
}

func TestEditsReachTheOtherNode(t *testing.T) {
	team, nodes := twoNodes(t)
	key := team.KeyOn(hourly(100_000))
	remote := key.Via(nodes[1])
	remote.Check(`{}`).Is(200)

	// Edits that race through both nodes must leave both at the last one.
	together(8, func(caller int) int {
		for i := range 5 {
			team.Via(nodes[caller%2]).Put("/v1/plans/p", hourly(200_000+10*caller+i)).Is(200)
		}
		return 0
	})
	last := team.Get("/v1/plans/p").Has(`{"version": 41}`).At("rules.0.limit").Int()
	for _, node := range nodes {
		apitest.Eventually(t, "the last edit is live", func() bool { return key.Via(node).Check(`{}`).At("limit").Int() == last })
	}

	team.Delete("/v1/keys/" + key.ID).Is(204)
	apitest.Eventually(t, "the revoked key is refused", func() bool { return remote.Check(`{}`).Status == 401 })
}

func TestConcurrencyAcrossNodes(t *testing.T) {
	team, nodes := twoNodes(t)
	key := team.KeyOn(`{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 3, "ttl": "1h"},
		{"name": "rate", "algorithm": "sliding_log", "limit": 10000, "period": "1h"}]}`)
	var inFlight atomic.Int32
	passed := together(16, func(caller int) (passed int) {
		for range 20 {
			check := key.Via(nodes[caller%2]).Check(`{}`)
			if check.Status != 200 {
				continue
			}
			passed++
			assert.LessOrEqual(t, inFlight.Add(1), int32(3))
			onTicket(key.Via(nodes[1-caller%2]), "renew", check, ``).Is(200)
			inFlight.Add(-1)
			onTicket(key.Via(nodes[1-caller%2]), "settle", check, ``).Has(`{"settled": true}`)
		}
		return passed
	})
	assert.Greater(t, passed, 3)
	assert.Less(t, passed, 16*20)
	key.Get("/v1/quota").Has(fmt.Sprintf(`{"rules.#.used": [0, %d]}`, passed))
}

func TestRacingSettlesAndReplaysActOnce(t *testing.T) {
	team, nodes := twoNodes(t, apitest.NewClock().Drive)
	key := team.KeyOn(llmPlan)
	settled := together(16, func(caller int) int {
		via := key.Via(nodes[caller%2])
		check := via.Check(`{"reserve": true, "units": {"tokens": 500}, "idempotency_key": "once"}`)
		if onTicket(via, "settle", check, `, "units": {"tokens": 400}`).Is(200).At("settled").Bool() {
			return 1
		}
		return 0
	})
	assert.Equal(t, 1, settled)
	key.Get("/v1/quota").Has(`{"rules.#.used": [1, 400]}`)
}

func TestFreeToProKeepsTheMonth(t *testing.T) {
	team, nodes := twoNodes(t, apitest.NewClock().Drive)
	const monthly = `{"rules": [{"name": "monthly", "algorithm": "calendar", "limit": %d, "period": "month"}]}`
	team.PutPlan("free", fmt.Sprintf(monthly, 5))
	team.PutPlan("pro", fmt.Sprintf(monthly, 12))
	key := team.NewKey(`{"name": "k", "plan": "free", "owner": "acme"}`).Via(nodes[1])
	assert.Equal(t, 5, key.Passes(8, `{}`))
	team.Put("/v1/owners/acme", `{"plan": "pro"}`).Is(201)
	apitest.Eventually(t, "the move is live", func() bool { return key.Get("/v1/quota").Text("plan") == "pro" })
	assert.Equal(t, 7, key.Passes(20, `{}`))
}
