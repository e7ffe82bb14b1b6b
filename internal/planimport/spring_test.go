package planimport_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSpringGivesARequestToTheFirstRoute(t *testing.T) {
	tr := imported(t, "spring", `info.version: @project.version@
spring.cloud.gateway:
  filter.request-rate-limiter.deny-empty-key: false
  routes:
    - id: api
      predicates: [Path=/api/**]
      filters:
        - StripPrefix=1
        - name: RequestRateLimiter
          args: {redis-rate-limiter.replenishRate: 2, redis-rate-limiter.burstCapacity: 4, key-resolver: "#{@userKeyResolver}"}
    - id: health
      order: -1
      predicates: ["Path=/api/health,/api/{version}/ping"]
    - id: reports
      order: -1
      predicates:
        - {name: Path, args: {patterns: ["/api/reports/{*rest}"], matchTrailingSlash: false}}
        - {name: Method, args: {methods: POST}}
        - Header=X-Tier, free|trial
      filters:
        - name: RequestRateLimiter
          args:
            keyResolver: "#{@clientIpResolver}"
            redis-rate-limiter: {replenish-rate: 1, burst-capacity: 120, requested-tokens: 60}
    - id: shut
      predicates: [Host=old.example]
      filters: [{name: RequestRateLimiter, args: {redisRateLimiter: {replenishRate: 1, burstCapacity: 0}}}]
    - {id: retired, enabled: false, order: -2, predicates: [Path=/**]}
`).notes("10: check's user", "23: check's ip", "27: principal").each(map[string]int{
		"/api/a user=a": 4, "/api/a": many, "/api/health user=a": many, "/api/v1/ping user=a": many, "GET /api/reports/1 x-tier=free user=a": 4,
		"/b host=old.example user=a": 0, "/api/a host=old.example user=a": 4,
	})
	const report = "POST /api/reports/1 x-tier=trial user=a ip=192.0.2.1"
	tr.passes(2, report).passes(4, "/api/a user=a").wait(59*time.Second).passes(0, report).wait(time.Second).passes(1, report)
}

func TestSpringDefaultFiltersGiveEachRouteABucket(t *testing.T) {
	tr := imported(t, "spring", `limits.burst: 3
spring.cloud.gateway.server.webflux:
  default-filters:
    - name: RequestRateLimiter
      args:
        redis-rate-limiter.replenishRate: ${RATE:1}
        redis-rate-limiter.burstCapacity: ${limits.burst}
---
spring.cloud.gateway.server.webflux.routes:
  - {id: a, predicates: [Path=/a/**], filters: [CircuitBreaker=a]}
  - {id: b, predicates: [Path=/b/**]}
  - id: c
    predicates: [Path=/c/**]
    filters: [{name: RequestRateLimiter, args: {redis-rate-limiter.replenishRate: "${C_RATE}"}}]
---
spring.config.activate.on-profile: test
spring.cloud.gateway.server.webflux.default-filters: []
`).notes("4: principal", "4: refuses a check without a user", "6: its default, 1", "10: CircuitBreaker", "14: more than one", "14: placeholder ${C_RATE}", "16: profile test")
	tr.passes(3, "/a/1 user=a").passes(3, "/b/1 user=a").passes(many, "/c/1 user=a").passes(many, "/d user=a")
	assert.EqualValues(t, "denied", tr.send(1, "/a/1")[0].Reason)
}

func TestSpringPropertiesAndProfiles(t *testing.T) {
	imported(t, "spring", `spring.application.name=gateway
#---
spring.config.activate.on-profile=prod
spring.cloud.gateway.routes[1].id=all
spring.cloud.gateway.routes[1].predicates[0]=Path=/**
spring.cloud.gateway.routes[1].filters[0].name=RequestRateLimiter
spring.cloud.gateway.routes[1].filters[0].args[redis-rate-limiter.replenishRate]=2
spring.cloud.gateway.routes[1].filters[0].args.redis-rate-limiter.burstCapacity = 5
spring.cloud.gateway.routes[0].id=pages
spring.cloud.gateway.routes[0].predicates[0]=Path=/docs/*.html,/items/{id:\\d+}
`).notes("2: as if it were active", "6: principal", "6: without a user", "6: 429, not a 403", "10: fits-docs-html", "10: as /items/*").each(map[string]int{
		"/a user=a": 5, "/a": 0, "/items/1": many, "/docs/a.html fits-docs-html=1 user=a": many, "/docs/a.pdf user=a": 5,
	})
}
