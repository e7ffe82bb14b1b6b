package httpapi_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const leasedPlan = `{"rules": [
	{"name": "each", "by": ["user"], "algorithm": "fixed_window", "limit": 1000, "period": "1m", "sync": "leased"},
	{"name": "daily", "unit": "tokens", "algorithm": "calendar", "limit": 100000, "period": "day", "sync": "leased"}]}`

var scraped = apitest.Setting(func(s *node.Settings) { s.MetricsListen = "127.0.0.1:0" })

const leasedCheck = `{"user": "ann", "cost": 2, "units": {"tokens": 5}}`

func takeLease(key *apitest.Key, check string, checks int) *apitest.Response {
	key.T.Helper()
	return key.Post("/v1/leases", fmt.Sprintf(`{"take": [{"check": %s, "checks": %d}]}`, check, checks)).Is(200)
}

func returnLease(key *apitest.Key, taken *apitest.Response, used int64) {
	key.T.Helper()
	key.Post("/v1/leases", fmt.Sprintf(`{"return": [{"ticket": %q, "used": %d}]}`, taken.Text("leases.0.ticket"), used)).Is(200).Has(`{"leases": []}`)
}

func awaitAnswer(team *apitest.Team, path, member string, want int64) (answer *apitest.Response) {
	team.T.Helper()
	apitest.Eventually(team.T, fmt.Sprintf("%s of %s is %d", member, path, want), func() bool {
		answer = team.Get(path)
		return answer.At(member).Int() == want
	})
	return answer
}

func TestALeaseIsChargedInFullAndReturnedExactly(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(leasedPlan)
		used := func(want string) { key.Get("/v1/quota?user=ann").Has(`{"rules.#.used": ` + want + `}`) }
		taken := takeLease(key, leasedCheck, 5000).Has(`{"leases.0.checks": 50, "leases.0.ttl_ms": 700}`)
		used(`[100, 250]`)

		returnLease(team.NewKey(`{"name": "stranger", "plan": "p"}`), taken, 0)
		returnLease(key, taken, 7)
		returnLease(key, taken, 0)
		used(`[14, 35]`)
		awaitAnswer(team, "/v1/decisions", "items.0.stands_for", 7).Has(`{"items.#": 1, "items.0.check.user": "ann"}`)
		assert.EqualValues(t, 7, api.Metrics(t)[`headgate_decisions_total{result="allowed"}`])

		returnLease(key, takeLease(key, leasedCheck, 2), 1000)
		forgotten := takeLease(key, leasedCheck, 3)
		clock.Advance(11 * time.Second)
		returnLease(key, forgotten, 0)
		used(`[24, 60]`)
		usage := awaitAnswer(team, "/v1/usage", "checks", 12)
		usage.Has(`{"allowed": 12, "cost": 24, "units.tokens": 60}`)
	}, scraped)
}

func TestALeaseEndsWithItsWindowOrSchedule(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(leasedPlan)
		clock.Set(clock.Now().Truncate(time.Minute).Add(time.Minute - 200*time.Millisecond))
		late := takeLease(key, leasedCheck, 10).Has(`{"leases.0.ttl_ms": 200}`)
		clock.Advance(time.Second)
		key.Check(leasedCheck).Is(200)
		returnLease(key, late, 0)
		key.Get("/v1/quota?user=ann").Has(`{"rules.0.used": 2}`)

		from := clock.Now().Add(200 * time.Millisecond).Format(time.RFC3339)
		team.PutPlan("p", `{"deny": [{"user": ["ann"], "time": {"from": "`+from+`"}}], `+leasedPlan[1:])
		takeLease(key, leasedCheck, 10).Has(`{"leases.0.ttl_ms": 200}`)
	})
}

func TestLeasesNeverPassTheLimit(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		key := api.SignUp(t).KeyOn(leasedPlan)
		entry := `{"check": {"user": "ann"}, "checks": 1000}`
		var leased atomic.Int64
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() {
				for range 8 {
					for _, size := range key.Post("/v1/leases", `{"take": [`+entry+`,`+entry+`]}`).At("leases.#.checks").Array() {
						leased.Add(size.Int())
					}
				}
			})
		}
		clients.Wait()
		takeLease(key, `{"user": "ann"}`, 1000).Has(`{"leases": [{"checks": 0}]}`)
		assert.EqualValues(t, 1000, leased.Load()+int64(key.Passes(25, `{"user": "ann"}`)))
	})
}

func TestWhatIsLeasable(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(leasedPlan)
	const rule = `{"name": "r", "limit": 1000, "period": "1h", "sync": "leased"`
	for _, c := range []struct {
		rules, check string
		leasable     bool
	}{
		{rule + `}`, `{}`, true},
		{rule + `, "max_wait": "1s"}`, `{}`, true},
		{rule + `, "price": [{"per": {"in": 2}}]}`, `{"units": {"in": 1}}`, true},
		{rule + `, "price": [{"per": {"in": 2, "out": 3}}]}`, `{"units": {"in": 1}}`, false},
		{rule + `}`, `{"reserve": true}`, false},
		{rule + `}`, `{"dry_run": true}`, false},
		{rule + `}`, `{"idempotency_key": "k"}`, false},
		{rule + `}`, `{"cost": 0}`, false},
		{rule + `, "mode": "shadow"}`, `{}`, false},
		{rule + `}, {"name": "exact", "limit": 1000, "period": "1h"}`, `{}`, false},
		{rule + `}, {"name": "slots", "algorithm": "concurrency", "limit": 1000}`, `{}`, false},
		{``, `{}`, false},
	} {
		team.PutPlan("p", `{"rules": [`+c.rules+`]}`)
		assert.Equal(t, c.leasable, key.Check(c.check).Is(200).At("leasable").Bool(), c)
		assert.Equal(t, c.leasable, takeLease(key, c.check, 5).At("leases.0.checks").Int() == 5, c)
	}
}

func TestRepeatedRejectionsAreCounted(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "all", "limit": 100, "period": "1h"}, {"name": "r", "by": ["user"], "limit": 1, "period": "2s"}]}`)
		key.Check(`{"user": "ann"}`).Has(`{"repeat_for_ms": null}`)
		key.Check(`{"user": "ann"}`).Is(429).Has(`{"repeat_for_ms": 1000}`)
		clock.Advance(1700 * time.Millisecond)
		key.Post("/v1/check/batch", `{"checks": [{"user": "ann"}]}`).Has(`{"decisions.0.repeat_for_ms": 300}`)

		key.Post("/v1/rejections", `{"rejections": [{"check": {"user": "ann"}, "rule": "r", "reason": "rate_limited", "count": 1000000000},
			{"check": {"user": "ann"}, "rule": "since removed", "reason": "rate_limited", "count": 5}]}`).Is(204)
		awaitAnswer(team, "/v1/usage", "rejected", 1_000_000_007).Has(`{"allowed": 1}`)
		awaitAnswer(team, "/v1/usage/subjects", "items.0.rejected", 1_000_000_002).Has(`{"items.#": 1, "items.0.subject": "user=ann"}`)
		assert.EqualValues(t, 1_000_000_007, api.Metrics(t)[`headgate_decisions_total{result="rate_limited"}`])
		key.Get("/v1/quota").Has(`{"rules.0.used": 1}`)

		for _, exact := range []string{`"dry_run": true`, `"reserve": true`, `"idempotency_key": "k"`} {
			key.Check(`{"user": "ann", ` + exact + `}`).Is(429).Has(`{"repeat_for_ms": null}`)
		}
	}, scraped)
}

func TestARejectionThatMustReachTheServerIsNotRepeated(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h", "ban": {"after": 2, "within": "1m", "for": ["10s"]}}]}`)
		key.Check(`{"user": "ann"}`).Is(200)
		for range 2 {
			key.Check(`{"user": "ann"}`).Has(`{"reason": "rate_limited", "repeat_for_ms": null}`)
		}
		clock.Advance(9600 * time.Millisecond)
		key.Check(`{"user": "ann"}`).Has(`{"reason": "banned", "repeat_for_ms": 400}`)

		team.PutPlan("p", `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 1}]}`)
		key.Check(`{}`).Is(200)
		key.Check(`{}`).Is(429).Has(`{"repeat_for_ms": null}`)
	})
}

func TestBadLeasesAndReportsChangeNothing(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(leasedPlan)
	const good = `{"check": {"user": "ann"}, "checks": 5}`
	key.Post("/v1/leases", `{"take": [`+good+`, {"check": {"ip": "x"}, "checks": 5}]}`).Fails(400, "take[1].check", "ip")
	key.Post("/v1/leases", `{"take": [`+good+`, {"check": {}}]}`).Fails(400, "checks")
	key.Post("/v1/leases", `{"take": [`+good+`], "return": [{"ticket": "t"}]}`).Fails(400, "used")
	key.Post("/v1/leases", `{"take": [`+strings.Repeat(good+",", 100)+good+`]}`).Fails(413, "100")
	key.Get("/v1/quota?user=ann").Has(`{"rules.0.used": 0}`)

	key.Post("/v1/rejections", `{}`).Fails(400, "rejections")
	key.Post("/v1/rejections", `{"rejections": [{"reason": "rate_limited", "count": -1}]}`).Fails(400, "count")
	key.Post("/v1/rejections", `{"rejections": [{"reason": "queued", "count": 1}]}`).Fails(400, "reason")
	key.Post("/v1/rejections", `{"rejections": [`+strings.Repeat("{},", 1000)+`{}]}`).Fails(413, "1000")
}
