package envoy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (p proxy) refuses(user, reason, retryAfter string) {
	p.t.Helper()
	response := p.gets(overLimit, request(entries("user", user)))
	assert.Equal(p.t, reason, header(response, "x-headgate-reason"))
	assert.Equal(p.t, retryAfter, header(response, "retry-after"))
}

func TestBanIsOverLimit(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1m", "ban": {"for": ["10m"]}}]}`)
	p.gets(ok, request(entries("user", "ann")))
	p.refuses("ann", "rate_limited", "600")
	p.refuses("ann", "banned", "600")
}

func TestWaitingVisitorIsOverLimit(t *testing.T) {
	p := start(t, `{"rules": [{"name": "sale", "algorithm": "waiting_room", "limit": 1, "max_queue": 1}]}`)
	p.gets(ok, request(entries("user", "ann")))
	p.refuses("bob", "queued", "1")
	p.refuses("cy", "queue_full", "20")
}

func TestBreakerGivesATicketOnlyIfItWillBeSettled(t *testing.T) {
	p := start(t, `{"rules": [{"name": "b", "algorithm": "breaker", "period": "1m", "min_calls": 1, "open_for": "30s"}]}`)
	assert.Empty(t, p.gets(ok, request(entries("user", "ann"))).RequestHeadersToAdd)

	settling := p
	settling.metadata = append([]string{"x-headgate-settles", "true"}, p.metadata...)
	toApp := settling.gets(ok, request(entries("user", "ann"))).RequestHeadersToAdd
	require.Len(t, toApp, 1)
	p.key.Post("/v1/settle", `{"failed": true, "ticket": "`+toApp[0].Value+`"}`).Is(200)
	p.refuses("ann", "circuit_open", "30")
}

func TestShippedFileAnswersAFailedHandoffWith503(t *testing.T) {
	t.Parallel()
	mapper := shippedManager(t).GetLocalReplyConfig().GetMappers()[1]
	assert.Equal(t, "handoff_failed", mapper.GetFilter().GetMetadataFilter().GetMatcher().GetValue().GetStringMatch().GetExact())
	assert.EqualValues(t, 503, mapper.GetStatusCode().GetValue())
}
