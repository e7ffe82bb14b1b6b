package httpapi_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestDecisionAndHeaders(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		team.PutPlan("free", `{"rules": [
			{"name": "per-user", "by": ["user"], "limit": 10, "period": "1m", "message": "Slow down"},
			{"name": "per-ip", "by": ["ip"], "limit": 100, "period": "1m"},
			{"name": "per-team", "by": ["attr.team"], "limit": 1, "period": "1m"}]}`)
		key := team.NewKey(`{"name": "k", "plan": "free", "owner": "acme"}`)
		const check = `{"user": 42, "ip": "203.0.113.7"}`
		key.Check(check).Is(200).Has(`{"rule": "per-user", "remaining": 9, "reset_ms": 6000, "message": null}`)
		assert.Equal(t, 9, key.Passes(9, check))

		rejected := key.Check(check).Is(429)
		assert.JSONEq(t, `{"allowed": false, "reason": "rate_limited", "rule": "per-user", "plan": "free", "owner": "acme",
			"limit": 10, "remaining": 0, "reset_ms": 60000, "retry_after_ms": 6000, "repeat_for_ms": 1000, "message": "Slow down", "skipped": ["per-team"],
			"rules": [{"name": "per-user", "allowed": false, "limit": 10, "remaining": 0, "reset_ms": 60000},
			          {"name": "per-ip", "allowed": true, "limit": 100, "remaining": 90, "reset_ms": 6000}]}`, rejected.Body)
		for name, want := range map[string]string{
			"Retry-After": "6", "RateLimit": `"per-user";a=0;w=6;r=0;t=6`, "RateLimit-Policy": `"per-user";q=10;w=60`,
			"X-RateLimit-Limit": "10", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": strconv.FormatInt(clock.Now().Unix()+60, 10),
		} {
			assert.Equal(t, want, rejected.Header.Get(name), name)
		}
		clock.Advance(4100 * time.Millisecond)
		assert.Equal(t, "2", key.Check(check).Has(`{"retry_after_ms": 1900}`).Header.Get("Retry-After"))

		never := key.Check(`{"user": 42, "ip": "203.0.113.7", "cost": 101}`).Is(429).Has(`{"reason": "cost_exceeds_limit", "retry_after_ms": null}`)
		assert.Empty(t, never.Header.Get("Retry-After"))
		unlimited := key.Check(``).Is(200).Has(`{"rules": [], "limit": null, "skipped.#": 3}`)
		assert.Empty(t, unlimited.Header.Get("RateLimit"))
	})
}

func TestPolicyHeaderHasWholeSeconds(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	for fields, want := range map[string]string{
		`"period": "100ms"`:                          `"r";q=50;w=1`,
		`"algorithm": "calendar", "period": "day"`:   `"r";q=5;w=86400`,
		`"algorithm": "calendar", "period": "month"`: `"r";q=5`,
		`"algorithm": "concurrency"`:                 `"r";q=5;qu="concurrent-requests"`,
	} {
		key := team.KeyOn(`{"rules": [{"name": "r", "limit": 5, ` + fields + `}]}`)
		assert.Equal(t, want, key.Check(`{}`).Header.Get("RateLimit-Policy"))
	}
}

// Each row sends its checks in order, at one instant, and gives the statuses and the last decision.
var matching = []struct {
	name, plan string
	checks     []string
	statuses   []int
	last       string
}{
	{
		"one address in many spellings", `"rules": [{"name": "r", "by": ["ip"], "limit": 3, "period": "1h"}]`,
		[]string{`"ip": "203.0.113.7"`, `"ip": "203.0.113.7:5001"`, `"ip": "::ffff:203.0.113.7"`, `"ip": " 203.0.113.7 "`, `"ip": "203.0.113.8"`},
		[]int{200, 200, 200, 429, 200}, `{"remaining": 2}`,
	},
	{
		"one path in many spellings", `"rules": [{"name": "r", "match": {"endpoint": ["/login"]}, "by": ["endpoint"], "limit": 4, "period": "1h"}]`,
		[]string{`"endpoint": "/login"`, `"endpoint": "/login/"`, `"endpoint": "//login"`, `"endpoint": "/login?x=1"`, `"endpoint": "/%6Cogin"`},
		[]int{200, 200, 200, 200, 429}, `{"rule": "r"}`,
	},
	{
		"an escaped slash does not climb onto the allow list", `"allow": [{"endpoint": ["/health"]}], "rules": [{"name": "r", "limit": 0, "period": "1h"}]`,
		[]string{`"endpoint": "/health"`, `"endpoint": "/search/x%2F..%2F..%2Fhealth"`},
		[]int{200, 429}, `{"reason": "cost_exceeds_limit", "limit": 0}`,
	},
	{
		"subject parts do not run together", `"rules": [{"name": "r", "by": ["user", "attr.a"], "limit": 1, "period": "1h"}]`,
		[]string{`"user": "aa", "attrs": {"a": "b"}`, `"user": "a", "attrs": {"a": "ab"}`, `"user": 1, "attrs": {"a": true}`, `"user": "1", "attrs": {"a": "true"}`},
		[]int{200, 200, 200, 429}, `{}`,
	},
	{
		"rules do not share a counter", `"rules": [{"name": "all", "limit": 1000, "period": "1m"}, {"name": "one", "match": {"endpoint": ["/x"]}, "limit": 2, "period": "1m"}]`,
		[]string{`"endpoint": "/x"`, `"endpoint": "/x"`, `"endpoint": "/x"`, `"endpoint": "/y"`},
		[]int{200, 200, 429, 200}, `{"rule": "all", "remaining": 997}`,
	},
	{
		"except", `"rules": [{"name": "r", "except": [{"method": ["get"]}], "limit": 1, "period": "1h"}]`,
		[]string{`"method": "POST"`, `"method": "Get"`, `"method": "PUT"`},
		[]int{200, 200, 429}, `{}`,
	},
	{
		"deny wins over allow", `"allow": [{"ip": ["198.51.100.0/24"]}], "deny": [{"user": ["abuser"]}], "rules": [{"name": "r", "limit": 0, "period": "1h"}]`,
		[]string{`"ip": "198.51.100.9"`, `"ip": "198.51.100.9", "user": "abuser"`},
		[]int{200, 403}, `{"allowed": false, "reason": "denied", "rules": []}`,
	},
	{
		"dry run and cost 0 charge nothing", `"rules": [{"name": "r", "limit": 1, "period": "1h"}]`,
		[]string{`"dry_run": true`, `"dry_run": true, "cost": 2`, `"cost": 0`, `"cost": null, "dry_run": "", "attrs": null`, `"cost": 0`},
		[]int{200, 429, 200, 200, 429}, `{}`,
	},
	{
		"a check lowers max_wait but cannot raise it", `"rules": [{"name": "r", "limit": 1, "period": "1s", "max_wait": "1s"}]`,
		[]string{``, `"max_wait": "0s"`, ``, `"max_wait": "1h"`},
		[]int{200, 429, 200, 429}, `{"retry_after_ms": 1000}`,
	},
	{
		"the longest wait leads a rejection", `"rules": [{"name": "short", "limit": 1, "period": "1s"}, {"name": "long", "limit": 1, "period": "1m"}, {"name": "tied", "limit": 1, "period": "1m"}]`,
		[]string{``, ``},
		[]int{200, 429}, `{"rule": "long", "retry_after_ms": 60000}`,
	},
	{
		"room for the fewest more such checks leads an allowance", `"rules": [{"name": "requests", "limit": 10, "period": "1m"}, {"name": "tokens", "unit": "tokens", "limit": 1000, "period": "1m"}]`,
		[]string{`"units": {"tokens": 400}`},
		[]int{200}, `{"rule": "tokens", "remaining": 600}`,
	},
	{
		"a shadow rule only reports", `"rules": [{"name": "trial", "mode": "shadow", "limit": 1, "period": "1h"}, {"name": "r", "limit": 5, "period": "1h"}]`,
		[]string{``, ``},
		[]int{200, 200}, `{"rule": "r", "remaining": 3, "rules.0.shadow": true, "rules.0.allowed": false}`,
	},
	{
		"heavy writes hold back reads", `"rules": [{"name": "r", "match": {"method": ["GET"]}, "count": {"method": ["POST"]}, "limit": 2, "period": "1h"}]`,
		[]string{`"method": "GET"`, `"method": "GET"`, `"method": "POST"`, `"method": "POST"`, `"method": "POST"`, `"method": "GET"`},
		[]int{200, 200, 200, 200, 200, 429}, `{"retry_after_ms": 1800000}`,
	},
	{
		"an override that has not expired", `"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h", "overrides": [
			{"match": {"user": ["vip"]}, "limit": 9, "expires_at": "2020-01-01T00:00:00Z"}, {"match": {"user": ["vip"]}, "limit": 5}]}]`,
		[]string{`"user": "vip"`, `"user": "vip"`},
		[]int{200, 200}, `{"limit": 5, "remaining": 3}`,
	},
}

func TestMatching(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team := api.SignUp(t)
		for _, row := range matching {
			token := team.KeyOn("{" + row.plan + "}").Token
			t.Run(row.name, func(t *testing.T) {
				var answer *apitest.Response
				for i, check := range row.checks {
					answer = api.As(t, token).Check("{" + check + "}").Is(row.statuses[i])
				}
				answer.Has(row.last)
			})
		}
	})
}

func TestBatchDecidesInOrderAroundBadChecks(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		key := api.SignUp(t).KeyOn(onePerUser)
		key.Post("/v1/check/batch", `{"checks": [{"user": "a"}, {"userId": "a"}, {"user": "a"}, {"ip": "x"}, 7,
			{"user": "c", "user": "d"}, {"user": "b"}]}`).Is(200).
			Has(`{"decisions.#": 7, "decisions.#.allowed": [true, false, true], "decisions.#.error.status": [400, 400, 400, 400]}`).
			Has(`{"decisions.1.error.detail": "unknown field \"userId\"", "decisions.1.allowed": null}`)
		key.Post("/v1/check/batch", `{"checks": []}`).Has(`{"decisions": []}`)
	})
}

func TestInspectAndReset(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"},
			{"name": "monthly", "algorithm": "calendar", "unit": "tokens", "limit": 100, "period": "month"}]}`)
		check := func(user string) *apitest.Response {
			return key.Check(fmt.Sprintf(`{"user": %q, "units": {"tokens": 5}}`, user))
		}
		counters := "/v1/keys/" + key.ID + "/counters/"
		check("a").Is(200)
		check("b").Is(200)
		check("a").Is(429)
		team.Post(counters+"inspect", `{"user": "a"}`).Has(`{"rules.#.used": [1, 10], "rules.0.subject": "user=a", "rules.0.resets_at": "2026-12-01T01:00:00Z"}`)
		key.Get("/v1/quota?user=c").Has(`{"rules.#.remaining": [1, 90], "rules.1.resets_at": "2027-01-01T00:00:00Z"}`)

		team.Post(counters+"reset", `{"user": "a"}`).Has(`{"reset": ["r"]}`)
		check("a").Is(200).Has(`{"rules.1.remaining": 85}`)
		check("b").Is(429)
		team.Post(counters+"reset?rule=r", `{}`).Fails(400, `"r"`)
		team.Post(counters+"reset", `{}`).Has(`{"reset": ["monthly"]}`)
		key.Get("/v1/quota").Has(`{"rules.#.used": [0], "skipped": ["r"]}`)
	})
}
