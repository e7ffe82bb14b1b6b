package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

func limitsOf(t *testing.T, p *Plan, c check, terms *Terms, now time.Time) algorithm.Rule {
	t.Helper()
	return onlyClaim(t, p.Select(c.request(), Context{Terms: terms, Now: now})).Rule
}

func TestFirstUnexpiredOverrideWins(t *testing.T) {
	p := planOf(t, bucketWith(`"burst": 15, "overrides": [
		{"match": {"user": ["vip"]}, "limit": 100, "burst": 200, "expires_at": "2026-12-02T00:00:00Z"},
		{"match": {"present": ["ip"]}, "limit": 0},
		{"match": {"user": ["vip"]}, "limit": 50}]`))
	expiry := start.AddDate(0, 0, 1)
	for _, c := range []struct {
		check        check
		now          time.Time
		limit, burst int64
	}{
		{check{user: "vip", ip: "203.0.113.7"}, expiry.Add(-time.Nanosecond), 100, 200},
		{check{user: "vip", ip: "203.0.113.7"}, expiry, 0, 0},
		{check{user: "vip"}, expiry, 50, 50},
		{check{user: "other"}, start, 10, 15},
	} {
		limits := limitsOf(t, p, c.check, nil, c.now)
		assert.Equal(t, []int64{c.limit, c.burst}, []int64{limits.Limit, limits.Burst}, "%+v", c)
	}
}

func TestOverrideSeesWhatItsRuleCaptured(t *testing.T) {
	p := planOf(t, bucketWith(`"count": {"endpoint": ["/{shop}/**"]}, "match": {"endpoint": ["/*/{item}"]}, "overrides": [
		{"match": {"endpoint": ["/**"], "attrs": {"shop": ["big"], "item": ["hot"]}}, "limit": 99}]`))
	assert.EqualValues(t, 99, check{endpoint: "/big/hot"}.claim(t, p).Rule.Limit)
	assert.EqualValues(t, 10, check{endpoint: "/small/hot", attrs: attrs{"shop": "big"}}.claim(t, p).Rule.Limit)
}

func TestOwnersDealSitsBetweenTheRuleAndItsOverrides(t *testing.T) {
	p := planOf(t, bucketWith(`"overrides": [{"match": {"user": ["vip"]}, "limit": 5}]`))
	terms := decoded[Terms](t, `{"limits": {"r": {"limit": 70, "expires_at": "2027-01-01T00:00:00Z"}, "other": {"limit": 1}}}`)
	assert.EqualValues(t, 70, limitsOf(t, p, check{}, terms, start).Burst)
	assert.EqualValues(t, 5, limitsOf(t, p, check{user: "vip"}, terms, start).Limit)
	assert.EqualValues(t, 10, limitsOf(t, p, check{}, terms, start.AddDate(0, 1, 0)).Limit)
}

func TestOwnersTermsAreFittedToTheAlgorithm(t *testing.T) {
	terms := decoded[Terms](t, `{"anchor_day": 31, "limits": {"r": {"limit": 50000, "burst": 7}}}`)
	under := func(algorithm, fields string) algorithm.Rule {
		return limitsOf(t, planOf(t, algorithmWith(algorithm, fields)), check{}, terms, start)
	}
	assert.Equal(t, algorithm.Rule{Algorithm: algorithm.SlidingLog, Limit: 10_000, Period: time.Second}, under("sliding_log", `, "period": "1s"`))
	assert.EqualValues(t, 7, under("leaky_bucket", `, "period": "1s", "max_wait": "0s"`).Burst)
	assert.Equal(t, 31, under("calendar", `, "period": "month", "anchor_day": 5`).Calendar.AnchorDay)
	assert.Zero(t, under("calendar", `, "period": "week"`).Calendar.AnchorDay)
}

func TestBadTermsSayWhere(t *testing.T) {
	for _, c := range []struct{ terms, pointer, detail string }{
		{`{"anchor_day": 0}`, "/anchor_day", "anchor_day must be from 1 to 31"},
		{`{"limits": {"monthly": {}}}`, "/limits/monthly/limit", "limits.monthly: limit is required"},
		{`{"limits": {"monthly": {"limit": 1, "burst": 0}}}`, "/limits/monthly/burst", "burst must be from 1"},
		{`{"limits": {"a/b": {"limit": 1}}}`, "/limits/a~1b", "is no rule's name"},
	} {
		assertInvalid(t, decoded[Terms](t, c.terms).Validate(), c.pointer, c.detail)
	}
	assert.NoError(t, decoded[Terms](t, `{"anchor_day": 31, "limits": {"monthly": {"limit": 0}}}`).Validate())
}
