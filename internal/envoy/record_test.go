package envoy_test

import (
	"testing"

	route "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	filter "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const pricedOutput = `{"rules": [
	{"name": "requests", "limit": 10, "period": "1h"},
	{"name": "spend", "algorithm": "calendar", "period": "month", "limit": 100, "overage": 10,
	 "price": [{"match": {"endpoint": ["/chat"]}, "per": {"output": 2}}]}]}`

func recordEntry() *common.RateLimitDescriptor { return entries("headgate_record", "true") }

// guidesCall is the call that Envoy makes of the guide's configuration, before the request or after its response.
func guidesCall(t *testing.T, streamDone bool, output uint64) *rls.RateLimitRequest {
	var tree map[string]any
	readYAML(t, "docs/guides/gateways.md", "### Charging after the response.*?```yaml\n(.*?)```", &tree)
	tree["name"], tree["domains"] = "app", []string{"*"}
	perFilter := validAs(t, tree, &route.VirtualHost{}).GetTypedPerFilterConfig()["envoy.filters.http.ratelimit"]
	call := request()
	for _, limit := range unpack(t, perFilter, &filter.RateLimitPerRoute{}).GetRateLimits() {
		if limit.GetApplyOnStreamDone() == streamDone {
			call.Descriptors = append(call.Descriptors, descriptorOf(limit, output))
		}
	}
	return call
}

func descriptorOf(limit *route.RateLimit, addend uint64) *common.RateLimitDescriptor {
	headers := map[string]string{":method": "POST", ":path": "/chat"}
	var pairs []string
	for _, action := range limit.GetActions() {
		if fixed := action.GetGenericKey(); fixed != nil {
			pairs = append(pairs, fixed.GetDescriptorKey(), fixed.GetDescriptorValue())
		} else {
			pairs = append(pairs, action.GetRequestHeaders().GetDescriptorKey(), headers[action.GetRequestHeaders().GetHeaderName()])
		}
	}
	descriptor := entries(pairs...)
	if limit.GetHitsAddend() != nil {
		descriptor.HitsAddend = wrapperspb.UInt64(addend)
	}
	return descriptor
}

func TestGuidesRecordChargesPastTheLimitAndCountsTheRequestOnce(t *testing.T) {
	p := start(t, pricedOutput)
	p.gets(ok, guidesCall(t, false, 0))
	p.gets(ok, guidesCall(t, true, 80))
	p.key.Get("/v1/quota").Has(`{"rules.#.used": [1, 160], "rules.1.overage": 60}`)
	p.gets(overLimit, guidesCall(t, false, 0))
}

func TestARecordsCostIsOnlyWhatTheCallSets(t *testing.T) {
	p := start(t, tenAnHour)
	p.gets(ok, request(recordEntry()))
	p.key.Get("/v1/quota").Has(`{"rules.0.used": 0}`)
	p.gets(ok, request(hits(12), entries("Headgate_Record", "true")))
	whole := request(recordEntry())
	whole.HitsAddend = 3
	p.gets(ok, whole)
	p.key.Get("/v1/quota").Has(`{"rules.0.used": 15}`)
}

func TestOnlyTrueMakesARecord(t *testing.T) {
	p := start(t, tenAnHour)
	p.fails(codes.InvalidArgument, "headgate_record", request(hits(11), entries("headgate_record", "false")))
	p.gets(overLimit, request(hits(11), entries("headgate_record", "")))
}

func TestARefusedRecordIsLoggedIfItHadUsage(t *testing.T) {
	p := start(t, tenAnHour)
	p.team.Patch("/v1/keys/"+p.key.ID, `{"enabled": false}`).Is(200)
	p.gets(overLimit, request(recordEntry()))
	assert.NotContains(t, p.team.API.Log.String(), "was not recorded")
	p.gets(overLimit, request(recordEntry(), hits(5)))
	assert.Contains(t, p.team.API.Log.String(), "was not recorded")
}
