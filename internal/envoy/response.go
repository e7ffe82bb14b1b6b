package envoy

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
)

type descriptorStatus = rls.RateLimitResponse_DescriptorStatus

func responseOf(decision *quota.Decision, descriptors int, now time.Time) *rls.RateLimitResponse {
	response := &rls.RateLimitResponse{OverallCode: rls.RateLimitResponse_OK}
	toClient := http.Header{}
	decision.AddHeaders(toClient, now)
	if !decision.Allowed {
		response.OverallCode, response.RawBody = rls.RateLimitResponse_OVER_LIMIT, publicBody(decision)
		response.DynamicMetadata = reasonMetadata(decision.Reason)
		toClient.Set("Content-Type", "application/json")
		toClient.Set("X-Headgate-Reason", string(decision.Reason))
	}
	for _, name := range slices.Sorted(maps.Keys(toClient)) {
		response.ResponseHeadersToAdd = append(response.ResponseHeadersToAdd, &core.HeaderValue{Key: strings.ToLower(name), Value: toClient.Get(name)})
	}
	if decision.Ticket != "" {
		response.RequestHeadersToAdd = []*core.HeaderValue{{Key: "x-headgate-ticket", Value: decision.Ticket}}
	}
	response.Statuses = slices.Repeat([]*descriptorStatus{statusOf(decision, response.OverallCode)}, descriptors)
	return response
}

// publicBody leaves out meta, since Envoy sends the body to its end client.
func publicBody(decision *quota.Decision) []byte {
	public := *decision
	public.Meta = nil
	return public.AppendJSON(nil)
}

// reasonMetadata lets Envoy's configuration turn the 429 into a 403. The protocol has no field for a status.
func reasonMetadata(reason quota.Reason) *structpb.Struct {
	return &structpb.Struct{Fields: map[string]*structpb.Value{"reason": structpb.NewStringValue(string(reason))}}
}

func statusOf(decision *quota.Decision, code rls.RateLimitResponse_Code) *descriptorStatus {
	rule := decision.Policy()
	if rule == nil {
		return &descriptorStatus{Code: code}
	}
	// Envoy may make its own Retry-After of this, so a rejection gives the retry time.
	reset := *decision.ResetMs
	if decision.RetryAfterMs > 0 {
		reset = decision.RetryAfterMs
	}
	return &descriptorStatus{
		Code: code, CurrentLimit: limitOf(decision.Rule, rule), LimitRemaining: clamp(float64(*decision.Remaining)),
		// Rounded up, because Envoy drops the fraction.
		DurationUntilReset: &durationpb.Duration{Seconds: (reset + 999) / 1000},
	}
}

var unitOfCycle = map[algorithm.Cycle]rls.RateLimitResponse_RateLimit_Unit{
	algorithm.Day:   rls.RateLimitResponse_RateLimit_DAY,
	algorithm.Week:  rls.RateLimitResponse_RateLimit_WEEK,
	algorithm.Month: rls.RateLimitResponse_RateLimit_MONTH,
	algorithm.Year:  rls.RateLimitResponse_RateLimit_YEAR,
}

var unitsLongestFirst = []struct {
	length time.Duration
	unit   rls.RateLimitResponse_RateLimit_Unit
}{
	{24 * time.Hour, rls.RateLimitResponse_RateLimit_DAY},
	{time.Hour, rls.RateLimitResponse_RateLimit_HOUR},
	{time.Minute, rls.RateLimitResponse_RateLimit_MINUTE},
	{time.Second, rls.RateLimitResponse_RateLimit_SECOND},
}

// limitOf gives a concurrency rule, which has no period, no unit.
func limitOf(name string, rule *algorithm.Rule) *rls.RateLimitResponse_RateLimit {
	limit := &rls.RateLimitResponse_RateLimit{Name: name, RequestsPerUnit: clamp(float64(rule.Limit))}
	if rule.Calendar.Cycle != "" {
		limit.Unit = unitOfCycle[rule.Calendar.Cycle]
		return limit
	}
	if rule.Period == 0 {
		return limit
	}
	// A window is whole seconds, so any other period has its limit scaled.
	window := (rule.Period + time.Second - 1).Truncate(time.Second)
	limit.RequestsPerUnit = clamp(float64(rule.Limit) * (float64(window) / float64(rule.Period)))
	for _, u := range unitsLongestFirst {
		if window%u.length == 0 {
			limit.Unit, limit.UnitMultiplier = u.unit, wrapperspb.UInt32(uint32(window/u.length))
			break
		}
	}
	return limit
}

func clamp(count float64) uint32 { return uint32(min(count, math.MaxUint32)) }
