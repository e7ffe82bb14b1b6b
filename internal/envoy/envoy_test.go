package envoy_test

import (
	"fmt"
	"log/slog"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/envoy"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestLimitsPerUserAndPerIP(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		p := connect(t, api, `{"rules": [{"name": "per-user", "by": ["user"], "limit": 1, "period": "1h"},
			{"name": "per-ip", "by": ["ip"], "limit": 2, "period": "1h"}]}`)
		from := func(user, ip string) *rls.RateLimitRequest {
			return request(entries("remote_address", ip), entries("user", user))
		}
		p.gets(ok, from("ann", "203.0.113.1"))
		assert.Equal(t, "per-user", p.gets(overLimit, from("ann", "203.0.113.1")).Statuses[0].CurrentLimit.Name)
		p.gets(ok, from("bob", "203.0.113.1"))
		assert.Equal(t, "per-ip", p.gets(overLimit, from("cy", "203.0.113.1")).Statuses[1].CurrentLimit.Name)
		p.gets(ok, from("cy", "203.0.113.2"))
		apitest.Eventually(t, "the traffic is in the usage", func() bool {
			usage := p.team.Get("/v1/usage")
			return usage.At("allowed").Int() == 3 && usage.At("rejected").Int() == 2
		})
	}, withGRPC)
}

func TestDescriptorsMergeIntoOneCheck(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "by": ["user", "ip", "method", "endpoint", "attr.orgId"], "limit": 10, "period": "1h"}]}`)
	p.key.Check(`{"user": 42, "ip": "203.0.113.7", "method": "POST", "endpoint": "/orders", "attrs": {"orgId": "a"}}`).Is(200)
	response := p.gets(ok, request(
		entries("remote_address", "203.0.113.7", "method", "post", "PATH", "/orders?page=2", "user", ""),
		entries("ip", "::ffff:203.0.113.7", "method", "POST", "endpoint", "/orders", "user", "42", "orgId", "a"), entries("orgId", "a"),
	))
	assert.EqualValues(t, 8, response.Statuses[2].LimitRemaining)
	assert.Nil(t, p.gets(ok, request(entries("user", "42"))).Statuses[0].CurrentLimit, "no rule applied")
}

func TestHitsAddend(t *testing.T) {
	p := start(t, tenAnHour)
	remaining := func(addend uint32, descriptors ...*common.RateLimitDescriptor) int {
		r := request(descriptors...)
		r.HitsAddend = addend
		return int(p.gets(ok, r).Statuses[0].LimitRemaining)
	}
	assert.Equal(t, 9, remaining(0, entries("a", "1")))
	assert.Equal(t, 6, remaining(3, entries("a", "1"), entries("b", "1")))
	assert.Equal(t, 6, remaining(3, hits(0)))
	assert.Equal(t, 4, remaining(3, hits(2), hits(1)))

	generous := hits(5)
	generous.Limit = &common.RateLimitDescriptor_RateLimitOverride{RequestsPerUnit: 1000, Unit: 1}
	p.gets(overLimit, request(generous))
}

func TestZeroHitsOnOneDescriptorSwitchNoLimitOff(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "by": ["user"], "limit": 2, "period": "1h"}]}`)
	p.gets(ok, request(hits(0), entries("user", "ann")))
	p.gets(ok, request(entries("user", "ann"), hits(0)))
	p.gets(overLimit, request(hits(0), entries("user", "ann")))
}

func TestHitsOfAUnitChargeOnlyItsRules(t *testing.T) {
	p := start(t, `{"rules": [{"name": "requests", "limit": 10, "period": "1h"}, {"name": "tokens", "unit": "tokens", "limit": 1000, "period": "1h"}]}`)
	tokens := func(amount uint64) *common.RateLimitDescriptor {
		descriptor := hits(amount)
		descriptor.Entries = entries("headgate_unit", "tokens").Entries
		return descriptor
	}
	p.gets(ok, request(entries("user", "ann"), tokens(600)))
	p.gets(ok, request(tokens(0)))
	assert.Equal(t, "tokens", p.gets(overLimit, request(tokens(600))).Statuses[0].CurrentLimit.Name)
	p.key.Check(`{"cost": 0, "units": {"tokens": 0}}`).Has(`{"rules.#.remaining": [8, 400]}`)
}

func TestKeyCanBeHeldToATenant(t *testing.T) {
	p := start(t, tenAnHour)
	key, own := p.metadata, p.team.Get("/v1/me").Text("tenant.id")
	for _, tenants := range [][]string{
		{"x-headgate-tenant", "another"}, {"x-headgate-tenant", ""}, {"x-headgate-tenant", own, "x-headgate-tenant", "another"},
	} {
		p.metadata = slices.Concat(key, tenants)
		p.fails(codes.Unauthenticated, "x-headgate-tenant", request(hits(1)))
	}
	p.metadata = slices.Concat(key, []string{"x-headgate-tenant", own})
	assert.EqualValues(t, 9, p.gets(ok, request(hits(1))).Statuses[0].LimitRemaining)
}

func TestBadRequestIsRefusedAndNotCharged(t *testing.T) {
	p := start(t, tenAnHour)
	refund := hits(1)
	refund.IsNegativeHits = true
	for text, r := range map[string]*rls.RateLimitRequest{
		"domain":             {Descriptors: request(hits(1)).Descriptors},
		"descriptors has 0":  request(),
		"descriptors has 65": request(slices.Repeat(request(hits(1)).Descriptors, 65)...),
		`conflict on "user"`: request(entries("user", "a"), entries("user", "A")),
		`conflict on "ip"`:   request(entries("remote_address", "10.0.0.1", "ip", "10.0.0.2")),
		`conflict on "tier"`: request(entries("tier", "a"), entries("tier", "b")),
		"10^12":              request(hits(math.MaxUint64)),
		"is_negative_hits":   request(refund),
		"without a key":      request(entries("", "v")),
		"ip must be":         request(entries("remote_address", "nowhere")),
		"8 KiB":              request(entries("path", strings.Repeat("/a", 5000))),
	} {
		p.fails(codes.InvalidArgument, text, r)
	}
	p.fails(codes.ResourceExhausted, "larger than max", request(entries("a", strings.Repeat("a", 128<<10))))
	p.key.Check(`{}`).Has(`{"remaining": 9}`)
}

func TestRejectionCarriesItsHeadersAndBody(t *testing.T) {
	p := start(t, `{"deny": [{"user": ["abuser"]}], "rules": [{"name": "r", "limit": 8, "period": "1m"}]}`)
	allowed := p.gets(ok, request(hits(7)))
	assert.Equal(t, "1", header(allowed, "x-ratelimit-remaining"))
	assert.Equal(t, 53*time.Second, allowed.Statuses[0].DurationUntilReset.AsDuration())
	assert.Empty(t, allowed.RawBody)

	rejected := p.gets(overLimit, request(hits(2)))
	assert.Equal(t, []string{"8", "rate_limited"}, []string{header(rejected, "retry-after"), header(rejected, "x-headgate-reason")})
	assert.Equal(t, 8*time.Second, rejected.Statuses[0].DurationUntilReset.AsDuration())
	// A dry run, like a gateway, is not offered to repeat the rejection by itself.
	assert.JSONEq(t, p.key.Check(`{"cost": 2, "dry_run": true}`).Body, string(rejected.RawBody))

	assert.Equal(t, "cost_exceeds_limit", header(p.gets(overLimit, request(hits(9))), "x-headgate-reason"))
	assert.Equal(t, "denied", header(p.gets(overLimit, request(entries("user", "abuser"))), "x-headgate-reason"))
}

func TestCurrentLimitIsInEnvoysUnits(t *testing.T) {
	p := start(t, tenAnHour)
	for rule, want := range map[string]string{
		`"limit": 5, "period": "100ms"`:                          "50 per 1 SECOND",
		`"limit": 5, "period": "90s"`:                            "5 per 90 SECOND",
		`"limit": 5, "period": "5m", "burst": 9`:                 "5 per 5 MINUTE",
		`"limit": 1e12, "period": "1h"`:                          "4294967295 per 1 HOUR",
		`"limit": 5, "period": "30d"`:                            "5 per 30 DAY",
		`"limit": 5, "algorithm": "calendar", "period": "week"`:  "5 per 0 WEEK",
		`"limit": 5, "algorithm": "calendar", "period": "month"`: "5 per 0 MONTH",
		`"limit": 5, "algorithm": "concurrency"`:                 "5 per 0 UNKNOWN",
	} {
		p.team.PutPlan("p", `{"rules": [{"name": "r", `+rule+`}]}`)
		limit := p.gets(ok, request(hits(1))).Statuses[0].CurrentLimit
		assert.Equal(t, want, fmt.Sprintf("%d per %d %s", limit.RequestsPerUnit, limit.UnitMultiplier.GetValue(), limit.Unit))
	}
}

func TestRequestThatWouldWaitIsRejectedAndNotCharged(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "algorithm": "leaky_bucket", "limit": 1, "period": "1s", "max_wait": "5s"}]}`)
	p.gets(ok, request(hits(1)))
	p.gets(overLimit, request(hits(1)))
	p.key.Check(`{}`).Has(`{"wait_ms": 1000}`)
}

func TestSlotsTicketGoesToTheApp(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "algorithm": "concurrency", "limit": 1}]}`)
	toApp := p.gets(ok, request(hits(1))).RequestHeadersToAdd
	require.Len(t, toApp, 1)
	assert.Equal(t, "x-headgate-ticket", toApp[0].Key)
	p.gets(overLimit, request(hits(1)))
	p.key.Post("/v1/settle", `{"ticket": "`+toApp[0].Value+`"}`).Is(200)
	p.gets(ok, request(hits(1)))
}

func TestOutageUnderDenyIsAnAnswerAndACeilingAnError(t *testing.T) {
	p := start(t, `{"on_store_failure": "deny", "rules": [{"name": "r", "limit": 9, "period": "1m"}]}`,
		apitest.Setting(func(s *node.Settings) { s.RedisURL, s.TenantChecksPerSecond = "redis://"+testserver.FreeAddr(t), 1 }))
	assert.Equal(t, "store_unavailable", header(p.gets(overLimit, request(hits(1))), "x-headgate-reason"))
	p.fails(codes.Unavailable, "HEADGATE_TENANT_CHECKS_PER_SECOND", request(hits(1)))
}

func TestWrongKeyIsAnErrorAndIsLogged(t *testing.T) {
	p := start(t, tenAnHour)
	unknown := "hgk_" + strings.Repeat("0", 48)
	for _, p.metadata = range [][]string{
		{"authorization", "Bearer " + unknown}, nil, {"x-headgate-key", p.team.Token}, {"authorization", "Bearer " + unknown, "x-headgate-key", p.key.Token},
	} {
		p.fails(codes.Unauthenticated, "API key", request(hits(1)))
	}
	log := p.team.API.Log.String()
	assert.Contains(t, log, "the API key is unknown")
	assert.Equal(t, 1, strings.Count(log, "passes unlimited"))
	assert.NotContains(t, log, unknown)

	p.metadata = []string{"x-headgate-key", p.key.Token}
	p.gets(ok, request(hits(1)))
}

func TestPanicFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	log := &apitest.Log{}
	server := envoy.NewServer(envoy.Services{Logger: slog.New(slog.NewTextHandler(log, nil)), Now: func() time.Time { panic("no clock") }})
	go func() { _ = server.Serve(listener) }()
	defer server.Shutdown(t.Context())

	p := proxy{t: t, client: rls.NewRateLimitServiceClient(dial(t, listener.Addr().String()))}
	p.metadata = []string{"x-headgate-key", "hgk_" + strings.Repeat("0", 48)}
	for range 2 {
		p.fails(codes.Internal, "its log has the cause", request(hits(1)))
	}
	assert.Contains(t, log.String(), "no clock")
}

func TestHealthAndReflection(t *testing.T) {
	t.Parallel()
	const name = "envoy.service.ratelimit.v3.RateLimitService"
	connection := dial(t, apitest.Start(t, withGRPC).Node.GRPCAddress())
	for _, service := range []string{"", name} {
		answer, err := health.NewHealthClient(connection).Check(t.Context(), &health.HealthCheckRequest{Service: service})
		require.NoError(t, err)
		assert.Equal(t, health.HealthCheckResponse_SERVING, answer.Status)
	}
	stream, err := reflection.NewServerReflectionClient(connection).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: name},
	}))
	answer, err := stream.Recv()
	require.NoError(t, err)
	assert.NotEmpty(t, answer.GetFileDescriptorResponse().GetFileDescriptorProto())
}

func TestShutdownFinishesCallsButNotWatches(t *testing.T) {
	t.Parallel()
	redis := testserver.StartRedis(t)
	api := apitest.Start(t, withGRPC, apitest.Setting(func(s *node.Settings) { s.RedisURL = redis.URL() }))
	p := connect(t, api, tenAnHour)
	connection := dial(t, api.Node.GRPCAddress())
	watch, err := health.NewHealthClient(connection).Watch(t.Context(), &health.HealthCheckRequest{})
	require.NoError(t, err)
	_, err = watch.Recv()
	require.NoError(t, err)

	redis.Freeze()
	ctx := metadata.AppendToOutgoingContext(t.Context(), p.metadata...)
	call, err := connection.NewStream(ctx, &grpc.StreamDesc{}, rls.RateLimitService_ShouldRateLimit_FullMethodName)
	require.NoError(t, err)
	require.NoError(t, call.SendMsg(request(hits(1))))
	// One connection keeps its order, so this answer shows that the call has arrived.
	_, err = health.NewHealthClient(connection).Check(t.Context(), &health.HealthCheckRequest{})
	require.NoError(t, err)

	closed := make(chan error)
	go func() { closed <- api.Node.Close() }()
	for err == nil {
		_, err = watch.Recv()
	}
	redis.Thaw()
	var response rls.RateLimitResponse
	assert.NoError(t, call.RecvMsg(&response))
	assert.Equal(t, ok, response.OverallCode)
	assert.NoError(t, <-closed)
}

func TestIsOffByDefault(t *testing.T) {
	t.Parallel()
	assert.Empty(t, apitest.Start(t).Node.GRPCAddress())
}
