package docstest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const protection = "docs/reference/protection.md"

func TestBanExample(t *testing.T) {
	page := examplesOf(t, protection)
	const login = `{"endpoint": "/login", "ip": "203.0.113.7"}`
	key := page.key("sign-ins")
	for _, length := range []time.Duration{time.Minute, 10 * time.Minute, time.Hour, time.Hour} {
		assert.Equal(t, 5, key.Passes(7, login))
		key.Check(login).Has(fmt.Sprintf(`{"reason": "rate_limited", "retry_after_ms": %d}`, length.Milliseconds()))
		key.Check(login).Has(`{"reason": "banned"}`)
		key.Check(`{"endpoint": "/orders", "ip": "203.0.113.7"}`).Is(200)
		page.Advance(length)
	}
}

func TestBreakerExample(t *testing.T) {
	page := examplesOf(t, protection)
	const pay = `{"endpoint": "/pay/1"}`
	key := page.key("payments")
	for call := range 20 {
		key.Post("/v1/settle", fmt.Sprintf(`{"ticket": %q, "failed": %v}`, key.Check(pay).Is(200).Text("ticket"), call%2 == 0)).Is(200)
	}
	refused := key.Check(pay).Has(`{"reason": "circuit_open", "retry_after_ms": 30000, "rules.0.state": "open"}`)
	assert.False(t, refused.At("limit").Exists())
	assert.Empty(t, refused.Header.Get("RateLimit"))
	page.Advance(30 * time.Second)
	assert.Equal(t, 3, key.Passes(5, pay))
}

func TestWaitingRoomExample(t *testing.T) {
	page := examplesOf(t, protection)
	visitor := func(n int) string { return fmt.Sprintf(`{"user": %d, "endpoint": "/sale/tv"}`, n) }
	key := page.key("sale")
	page.Set(time.Date(2027, 6, 1, 10, 0, 0, 0, time.UTC).Add(-time.Second))
	assert.False(t, key.Check(visitor(0)).Is(429).At("position").Exists())
	page.Advance(time.Second)
	for n := range 500 {
		key.Check(visitor(n)).Is(200)
	}
	key.Check(visitor(500)).Has(`{"reason": "queued", "rule": "sale", "position": 1, "estimated_wait_ms": 300000, "retry_after_ms": 1000}`)
	key.Post("/v1/leave", visitor(42)).Has(`{"left": true}`)
	key.Check(visitor(500)).Is(200)
}

func TestWhatBreakersAndRoomsDoNotTake(t *testing.T) {
	page := examplesOf(t, protection)
	for _, gate := range []string{`"algorithm": "breaker", "period": "1s"`, `"algorithm": "waiting_room", "limit": 1`} {
		for _, field := range []string{`"ban": {"for": ["1m"]}`, `"count": {"user": ["a"]}`, `"unit": "tokens"`, `"price": [{"per": {"cost": 2}}]`} {
			page.Put("/v1/plans/p", `{"rules": [{"name": "r", `+gate+`, `+field+`}]}`).Fails(400, "not used by")
		}
	}
}
