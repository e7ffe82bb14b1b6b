package kafka_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestHandoffRetriesAreChargedOnceAndShareARecordID(t *testing.T) {
	onEachStore(t, func(t *testing.T, api *apitest.API, q *queue, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"handoff": true, "rules": [
			{"name": "own", "algorithm": "sliding_log", "limit": 10, "period": "1h"},
			{"name": "all", "algorithm": "sliding_log", "limit": 10, "period": "1h", "scope": "tenant"}]}`)
		q.refusing.Store(true)
		key.Check(order).Is(503)
		q.refusing.Store(false)
		key.Check(order).Is(200).Has(`{"replayed": null, "remaining": 9}`)
		clock.Advance(time.Second)
		q.refusing.Store(true)
		key.Check(order).Is(503).Has(failed)
		q.refusing.Store(false)
		key.Check(order).Is(200).Has(`{"replayed": true}`)
		key.Get("/v1/quota").Has(`{"rules.#.used": [1, 1]}`)
		key.Check(`{"idempotency_key": "order-1"}`).Is(409)
		clock.Advance(2 * time.Minute)
		key.Check(order).Is(200).Has(`{"replayed": null}`)

		records := q.records(t)
		require.Len(t, records, 3)
		assert.Equal(t, records[0].Raw, records[1].Raw)
		assert.Equal(t, records[0].Get("id").Str, records[2].Get("id").Str)
		team.NewKey(`{"name": "other", "plan": "p"}`).Check(order).Is(200)
		ids := map[string]bool{}
		for _, record := range q.records(t) {
			ids[record.Get("id").Str] = true
		}
		assert.Len(t, ids, 2, "another owner's key is another order")
	})
}

func TestHandoffReplayThatOvertakesTheFirstCheckKeepsItsCharge(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	api := apitest.Start(t, apitest.Shared, q.use)
	team := api.SignUp(t)
	key := team.KeyOn(tenAnHour)
	elsewhere := key.Via(api.Another(t))
	q.during(false, func() *apitest.Response { return key.Check(order) }, func() {
		elsewhere.Check(order).Is(200).Has(`{"replayed": true}`)
	}).Is(503)
	key.Get("/v1/quota").Has(`{"rules.0.used": 1}`)
	awaitCounted(t, team, 2).Has(`{"allowed": 1, "rejected_by.handoff_failed": 1, "cost": 1}`)
	key.Check(order).Is(200).Has(`{"replayed": true}`)
}

func TestHandoffReplayIsRefusedOnceTheChargeHasGoneBack(t *testing.T) {
	t.Parallel()
	q, slow := startQueue(t), startQueue(t)
	api := apitest.Start(t, apitest.Shared, q.use)
	key := api.SignUp(t).KeyOn(tenAnHour)
	elsewhere := key.Via(api.Another(t, slow.use))
	held, replayed := &stall{make(chan struct{}), make(chan struct{}), true}, make(chan *apitest.Response, 1)
	slow.stall.Store(held)
	q.during(false, func() *apitest.Response { return key.Check(order) }, func() {
		go func() { defer close(replayed); replayed <- elsewhere.Check(order) }()
		<-held.reached
	}).Is(503)
	close(held.over)
	(<-replayed).Is(503).Has(failed)
	assert.Len(t, slow.records(t), 1, "it was refused although its record was acknowledged")
	key.Get("/v1/quota").Has(`{"rules.0.used": 0}`)
	elsewhere.Check(order).Is(200).Has(`{"replayed": null, "remaining": 9}`)
}

func TestHandoffWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	proxy, url := testserver.StartProxyFor(t, testserver.StartRedis(t).URL())
	api := apitest.Start(t, q.use, apitest.Setting(func(s *node.Settings) { s.RedisURL = url }))
	key := api.SignUp(t).KeyOn(`{"handoff": true, "rules": [{"name": "r", "algorithm": "calendar", "limit": 10, "period": "year", ` + apitest.AtNoon + `}]}`)

	// Redis goes between the charge and the refund, and is back in time for it.
	q.during(false, func() *apitest.Response { return key.Check(order) }, proxy.Cut).Is(503)
	proxy.Restore()
	apitest.Eventually(t, "the charge is back", func() bool {
		standing := key.Get("/v1/quota")
		return !standing.At("degraded").Bool() && standing.At("rules.#.used").Raw == "[0]"
	})

	proxy.Cut()
	q.refusing.Store(true)
	key.Check(order).Is(503).Has(`{"reason": "handoff_failed", "degraded": true}`)
	q.refusing.Store(false)
	key.Check(order).Is(200).Has(`{"degraded": true, "replayed": null, "remaining": 9}`)
	key.Check(order).Is(200).Has(`{"degraded": true, "replayed": true}`)
	assert.Len(t, q.records(t), 2)
	proxy.Restore()
	apitest.Eventually(t, "the one allowed check is charged", func() bool {
		standing := key.Get("/v1/quota")
		return !standing.At("degraded").Bool() && standing.At("rules.#.used").Raw == "[1]"
	})
}
