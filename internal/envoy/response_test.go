package envoy

import (
	"testing"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/quota"
)

// Envoy lets a request pass on any other code.
func TestEveryReasonIsOverLimit(t *testing.T) {
	t.Parallel()
	for _, reason := range quota.Reasons {
		response := responseOf(&quota.Decision{Reason: reason}, 1, time.Now())
		assert.Equal(t, rls.RateLimitResponse_OVER_LIMIT, response.OverallCode, reason)
		assert.Equal(t, string(reason), response.DynamicMetadata.Fields["reason"].GetStringValue())
	}
}
