package kafka_test

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestHandoffSendsEachAllowedCheckOnceBeforeItsAnswer(t *testing.T) {
	t.Parallel()
	for decisions, want := range map[string]int{"all": 4, "allowed": 3, "rejected": 3} {
		q := startQueue(t)
		api := apitest.Start(t, streamingTo(q.Cluster, decisions))
		key := api.SignUp(t).KeyOn(`{"handoff": true, "allow": [{"user": ["vip"]}], "rules": [{"name": "r", "limit": 1, "period": "1h"}]}`)
		key.Check(`{"dry_run": true}`).Is(200)
		key.Check(`{"attrs": {"order": 7}}`).Is(200).Has(`{"ticket": null, "remaining": 0}`)
		require.Len(t, q.records(t), 1)
		assert.Equal(t, "7", q.records(t)[0].Get("attrs.order").Str)
		key.Check(`{"user": "vip"}`).Is(200)
		require.Len(t, q.records(t), 2)
		key.Check(`{}`).Is(429)
		key.Post("/v1/record", `{}`).Is(200)
		require.NoError(t, api.Node.Close())
		assert.Len(t, q.records(t), want, decisions)
	}
}

func TestFailedHandoffGivesTheWholeChargeBack(t *testing.T) {
	onEachStore(t, func(t *testing.T, api *apitest.API, q *queue, _ *apitest.Clock) {
		team := api.SignUp(t)
		team.PutPlan("p", `{"handoff": true, "rules": [
			{"name": "bucket", "limit": 2, "period": "1h", "ban": {"for": ["1h"]}},
			{"name": "leased", "limit": 2, "period": "1h", "sync": "leased"},
			{"name": "window", "algorithm": "fixed_window", "limit": 2, "period": "1h", "scope": "tenant"},
			{"name": "sliding", "algorithm": "sliding_window", "limit": 2, "period": "1h", "mode": "shadow"},
			{"name": "log", "algorithm": "sliding_log", "limit": 2, "period": "1h"},
			{"name": "quota", "algorithm": "calendar", "limit": 1, "period": "month", "credits": true},
			{"name": "slots", "algorithm": "concurrency", "limit": 2},
			{"name": "room", "algorithm": "waiting_room", "limit": 1}]}`)
		key := team.NewKey(`{"name": "k", "plan": "p", "owner": "acme"}`)
		team.Post("/v1/owners/acme/grants", `{"rule": "quota", "amount": 1}`).Is(201)
		before := key.Get("/v1/quota?user=u").Is(200).At("rules").Raw

		q.refusing.Store(true)
		for _, check := range []string{`{"user": "u", "cost": 2}`, `{"user": "v", "cost": 2, "reserve": true}`, order} {
			assert.Equal(t, "1", key.Check(check).Is(503).Has(failed).Header.Get("Retry-After"))
			assert.JSONEq(t, before, key.Get("/v1/quota?user=u").At("rules").Raw)
		}
		q.refusing.Store(false)
		ticket := key.Check(`{"user": "w", "cost": 2}`).Is(200).Text("ticket")
		assert.Equal(t, ticket, q.records(t)[0].Get("ticket").Str)
		key.Post("/v1/settle", `{"ticket": "`+ticket+`"}`).Is(200).Has(`{"settled": true}`)
		awaitCounted(t, team, 4).Has(`{"allowed": 1, "rejected_by.handoff_failed": 3, "cost": 2}`)
	})
}

func TestFailedHandoffGivesAProbeBack(t *testing.T) {
	onEachStore(t, func(t *testing.T, api *apitest.API, q *queue, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"handoff": true, "rules": [{"name": "b", "algorithm": "breaker", "period": "10s", "min_calls": 1, "open_for": "5s"}]}`)
		key.Post("/v1/settle", `{"failed": true, "ticket": "`+key.Check(`{}`).Is(200).Text("ticket")+`"}`).Is(200)
		key.Check(`{}`).Is(429)
		clock.Advance(5 * time.Second)
		q.refusing.Store(true)
		key.Check(`{}`).Is(503)
		q.refusing.Store(false)
		key.Check(`{}`).Is(200).Has(`{"rules.0.state": "half_open"}`)
		key.Check(`{}`).Is(429)
	})
}

func TestHandoffOfABatchWaitsOnce(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	api := apitest.Start(t, q.use)
	key := api.SignUp(t).KeyOn(`{"handoff": true, "rules": [{"name": "r", "limit": 1000, "period": "366d"}]}`)
	batch := `{"checks": [{"cost": -1}, {"cost": 1001}, {"dry_run": true}` + strings.Repeat(`, {}`, 500) + `]}`
	key.Post("/v1/check/batch", batch).Is(200).Has(`{"decisions.#(allowed==true)#|#": 501}`)
	assert.Len(t, q.records(t), 500)

	const timeout = time.Second
	within(timeout)(t, &api.Config)
	api.Restart(t)
	q.Close()
	started := time.Now()
	key.Post("/v1/check/batch", batch).Is(200).Has(`{"decisions.0.error.status": 400, "decisions.1.reason": "cost_exceeds_limit",
		"decisions.2.allowed": true, "decisions.#(reason==\"handoff_failed\")#|#": 500}`)
	assert.Less(t, time.Since(started), 10*timeout)
	awaitUsed(t, key.Caller, "[500]")
}

func TestHandoffToAFrozenBrokerTimesOutAndFreesItsPlaces(t *testing.T) {
	t.Parallel()
	broker, thawed := startBroker(t), make(chan struct{})
	thaw := sync.OnceFunc(func() { close(thawed) })
	defer thaw()
	broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		<-thawed
		return nil, nil, false
	})
	api := apitest.Start(t, streamingTo(broker, "allowed"), within(500*time.Millisecond), apitest.Setting(func(s *node.Settings) { s.KafkaHandoffWaiters = 2 }))
	key := api.SignUp(t).KeyOn(tenAnHour)
	for range 3 {
		key.Check(order).Is(503).Has(failed)
	}
	assert.Contains(t, api.Log.String(), "HEADGATE_KAFKA_HANDOFF_TIMEOUT")
	awaitUsed(t, key.Caller, "[0]")
	thaw()
	apitest.Eventually(t, "the order passes", func() bool { return key.Check(order).Status == 200 })
	awaitUsed(t, key.Caller, "[1]")
}

func TestNoWayInTakesAFailedHandoffForPermission(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	api := apitest.Start(t, q.use, apitest.Setting(func(s *node.Settings) { s.GRPCListen = "127.0.0.1:0" }))
	key := api.SignUp(t).KeyOn(tenAnHour)
	connection, err := grpc.NewClient("passthrough:///"+api.Node.GRPCAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer connection.Close()
	library, err := client.New(api.URL, key.Token, client.WithTimeout(time.Minute))
	require.NoError(t, err)
	defer library.CloseIdleConnections()

	for _, status := range []int{200, 503} {
		q.refusing.Store(status == 503)
		api.As(t, "").Do("GET", "/v1/forward-auth", "", "X-Headgate-Key", key.Token).Is(status)
		api.As(t, "").Do("GET", "/v1/forward-auth/nginx", "", "X-Headgate-Key", key.Token).Is(status)
		answer, err := rls.NewRateLimitServiceClient(connection).ShouldRateLimit(metadata.AppendToOutgoingContext(t.Context(), "x-headgate-key", key.Token),
			&rls.RateLimitRequest{Domain: "d", Descriptors: []*common.RateLimitDescriptor{{}}})
		require.NoError(t, err)
		assert.Equal(t, status == 200, answer.OverallCode == rls.RateLimitResponse_OK)
		decision, err := library.Check(t.Context(), client.Check{})
		require.NoError(t, err)
		assert.Equal(t, status == 200, decision.Allowed)
		assert.Len(t, q.records(t), 4)
	}
}

func TestHandoffWithoutKafka(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, startQueue(t).use)
	team := api.SignUp(t)
	key := team.KeyOn(tenAnHour)
	api.Config.KafkaBrokers = nil
	api.Restart(t)

	key.Check(order).Is(503).Has(failed)
	key.Check(`{"cost": 11}`).Is(429)
	key.Check(`{"dry_run": true}`).Is(200)
	key.Get("/v1/quota").Has(`{"rules.0.used": 0}`)
	assert.Contains(t, api.Log.String(), "no HEADGATE_KAFKA_BROKERS")
	team.Post("/v1/simulate", `{"plan": `+tenAnHour+`, "checks": [{"cost": 10}, {}]}`).Is(200).Has(`{"decisions.#.allowed": [true, false]}`)
	team.Post("/v1/plans/p/preview", `{"plan": `+tenAnHour+`}`).Is(200)

	team.Put("/v1/plans/q", tenAnHour).Fails(400, "handoff needs Kafka")
	team.Put("/v1/plans/q?dry_run=true", tenAnHour).Fails(400, "handoff needs Kafka")
	team.PutPlan("p", `{"handoff": false, "rules": []}`)
	team.Post("/v1/plans/p/rollback", `{"version": 1}`).Fails(400, "handoff needs Kafka")
	key.Check(order).Is(200)
}

func TestOneTenantCannotFillTheHandoffRoom(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	api := apitest.Start(t, apitest.Shared, q.use, apitest.Setting(func(s *node.Settings) { s.KafkaHandoffWaiters = 8 }))
	hog, other := api.SignUp(t).KeyOn(tenAnHour), api.SignUp(t).KeyOn(tenAnHour)
	hog.Post("/v1/check/batch", `{"checks": [{}, {}, {}, {}, {}]}`).Has(`{"decisions.#.allowed": [true, true, true, true, false]}`)
	large := `{"endpoint": "` + strings.Repeat("x", 7000) + `"}`

	answered := make(chan *apitest.Response, 1)
	q.during(true, func() *apitest.Response { return hog.Check(large) }, func() {
		hog.Check(`{}`).Is(503).Has(failed)
		hog.Check(`{"cost": 11}`).Is(429)
		awaitUsed(t, hog.Caller, "[5]")
		go func() { defer close(answered); answered <- other.Check(`{}`) }()
		awaitUsed(t, other.Caller, "[1]")
	}).Is(200)
	(<-answered).Is(200)
	hog.Check(large).Is(200)
}

func TestWrongHandoffSettingsStopTheNode(t *testing.T) {
	t.Parallel()
	for want, option := range map[string]apitest.Option{
		"HEADGATE_KAFKA_HANDOFF_TIMEOUT: must be from 1ms to 10s, not 0s":  within(0),
		"HEADGATE_KAFKA_HANDOFF_TIMEOUT: must be from 1ms to 10s, not 11s": within(11 * time.Second),
		"HEADGATE_KAFKA_HANDOFF_WAITERS: must be at least 1":               apitest.Setting(func(s *node.Settings) { s.KafkaHandoffWaiters = 0 }),
	} {
		config := apitest.Configure(t, startQueue(t).use, option)
		config.Logger = slog.New(slog.DiscardHandler)
		_, err := node.Start(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}
