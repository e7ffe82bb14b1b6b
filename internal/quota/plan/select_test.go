package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/wire"
)

func TestWhichChecksARuleAppliesTo(t *testing.T) {
	for fields, c := range map[string]struct{ fit, misfit []check }{
		`"match": {}`:                    {fit: []check{{}}},
		`"match": {"user": [42, "Ann"]}`: {[]check{{user: "42"}, {user: "Ann"}}, []check{{user: "ann"}, {}}},
		`"match": {"method": ["post"], "user": ["a"]}`: {
			[]check{{method: "Post", user: "a"}}, []check{{method: "POST"}, {method: "GET", user: "a"}},
		},
		`"match": {"ip": ["198.51.100.9/24", "2001:db8::7", "::ffff:203.0.113.0/120"]}`: {
			[]check{{ip: "198.51.100.200"}, {ip: "2001:db8::7"}, {ip: "203.0.113.7"}},
			[]check{{ip: "198.51.101.1"}, {ip: "2001:db8::8"}, {}},
		},
		`"match": {"ip": ["0.0.0.0/0"]}`: {[]check{{ip: "203.0.113.7"}}, []check{{ip: "2001:db8::1"}, {}}},
		`"match": {"attrs": {"tier": [1, true]}}`: {
			[]check{{attrs: attrs{"tier": "1"}}, {attrs: attrs{"tier": "true"}}}, []check{{attrs: attrs{"Tier": "1"}}},
		},
		`"match": {"absent": ["user"], "present": ["ip", "attr.a"]}`: {
			[]check{{ip: "2001:db8::1", attrs: attrs{"a": "x"}}},
			[]check{{user: "u", ip: "2001:db8::1", attrs: attrs{"a": "x"}}, {attrs: attrs{"a": "x"}}, {ip: "2001:db8::1", attrs: attrs{"a": ""}}},
		},
		`"match": {"endpoint": ["/{id}/*", "/*/{id}"], "attrs": {"id": ["A"]}}`: {
			[]check{{endpoint: "/A/b"}, {endpoint: "/b/%41"}}, []check{{endpoint: "/a/b", attrs: attrs{"id": "A"}}},
		},
		`"match": {"prefix": {"user": ["bot-", "bot-1", 7], "attrs": {"agent": ["curl/"]}}}`: {
			[]check{{user: "bot-2", attrs: attrs{"agent": "curl/8"}}, {user: "7", attrs: attrs{"agent": "curl/"}}},
			[]check{{user: "bot-2"}, {user: "bot", attrs: attrs{"agent": "curl/8"}}, {user: "Bot-2", attrs: attrs{"agent": "curl/8"}}},
		},
		`"match": {"endpoint": ["/p/{id}"], "prefix": {"attrs": {"id": ["test-"]}}}`: {[]check{{endpoint: "/p/test-1"}}, []check{{endpoint: "/p/1"}}},
		`"except": [{"user": ["a"]}, {"endpoint": ["/health/**"], "method": ["GET"]}]`: {
			[]check{{}, {endpoint: "/health", method: "POST"}}, []check{{user: "a"}, {endpoint: "/health/db", method: "GET"}},
		},
		`"match": {"endpoint": ["/p/{id}"]}, "except": [{"attrs": {"id": ["free"]}}]`: {
			[]check{{endpoint: "/p/1", attrs: attrs{"id": "free"}}}, []check{{endpoint: "/p/free"}},
		},
	} {
		p := planOf(t, bucketWith(fields))
		for _, fit := range c.fit {
			assert.True(t, fit.applies(p), "%s should take %+v", fields, fit)
		}
		for _, misfit := range c.misfit {
			assert.False(t, misfit.applies(p), "%s should leave %+v", fields, misfit)
		}
	}
}

func TestWhichChecksShareACounter(t *testing.T) {
	const byProduct = `"match": {"endpoint": ["/p/{id}"]}, "by": ["attr.id"]`
	for _, c := range []struct {
		fields string
		a, b   check
		shared bool
	}{
		{`"by": []`, check{user: "a"}, check{user: "b"}, true},
		{`"by": ["user"]`, check{user: "a"}, check{user: "A"}, false},
		{`"by": ["method"]`, check{method: "get"}, check{method: "GET"}, true},
		{`"by": ["user", "attr.x"]`, check{user: "aa", attrs: attrs{"x": "b"}}, check{user: "a", attrs: attrs{"x": "ab"}}, false},
		{`"by": ["endpoint"]`, check{endpoint: "/login"}, check{endpoint: "//%6Cogin/?x=1"}, true},
		{`"match": {"endpoint": ["/o/{id}"]}, "by": ["endpoint"]`, check{endpoint: "/o/1"}, check{endpoint: "/o/2"}, true},
		{`"match": {"endpoint": ["/o/*"]}, "by": ["endpoint"]`, check{endpoint: "/o/1"}, check{endpoint: "/o/2"}, false},
		{`"match": {"endpoint": ["/o/{id}/**"]}, "by": ["endpoint"]`, check{endpoint: "/o/1/a"}, check{endpoint: "/o/1/b"}, false},
		{byProduct, check{endpoint: "/p/a"}, check{endpoint: "/P/a", attrs: attrs{"id": "b"}}, true},
		{byProduct, check{endpoint: "/p/a"}, check{endpoint: "/p/A"}, false},
	} {
		p := planOf(t, bucketWith(c.fields))
		assert.Equal(t, c.shared, c.a.claim(t, p).Counter == c.b.claim(t, p).Counter, "%+v", c)
	}
}

func TestWhichEditsKeepUsage(t *testing.T) {
	subject := check{user: "a", ip: "203.0.113.7"}
	before := subject.claim(t, planOf(t, bucketWith(`"by": ["user", "ip"]`))).Counter
	for text, kept := range map[string]bool{
		oneRule(`"by": ["ip", "user"], "limit": 99, "burst": 5, "period": "1000ms", "mode": "shadow"`): true,
		bucketWith(`"by": ["user", "ip"], "algorithm": "token_bucket", "match": {"user": ["a"]}`):      true,
		bucketWith(`"by": ["user", "ip"], "algorithm": "fixed_window"`):                                false,
		bucketWith(`"by": ["user"]`):                                                        false,
		oneRule(`"by": ["user", "ip"], "limit": 10, "period": "2s"`):                        false,
		`{"rules": [{"name": "other", "by": ["user", "ip"], "limit": 10, "period": "1s"}]}`: false,
	} {
		assert.Equal(t, kept, subject.claim(t, planOf(t, text)).Counter == before, text)
	}
}

// If this fails, an upgrade would hand every tenant's customers a fresh quota.
func TestCounterNamesAreStable(t *testing.T) {
	p := planOf(t, bucketWith(`"by": ["attr.x", "user", "ip"]`))
	name, _ := check{user: "a", ip: "2001:db8::1", attrs: attrs{"x": "y"}}.claim(t, p).Counter.MarshalText()
	assert.Equal(t, "xsg1hYA424USbIMShR6Tzw", string(name))
}

func TestAttrOfAPrefixKeepsItsCaseThroughHeaders(t *testing.T) {
	assert.Equal(t, []string{"userAgent"}, planOf(t, `{"deny": [{"prefix": {"attrs": {"userAgent": ["a"]}}}]}`).AttrSpellings("Useragent"))
}

func TestCountSeparatesFillingFromBeingLimited(t *testing.T) {
	p := planOf(t, bucketWith(`"match": {"method": ["GET", "PUT"]}, "count": {"method": ["POST", "PUT"]}`))
	for method, want := range map[string]limiter.Claim{
		"GET": {Role: limiter.Enforce}, "POST": {Role: limiter.Fill, Cost: 1}, "PUT": {Role: limiter.Enforce, Cost: 1},
	} {
		selection := p.Select(check{method: method}.request(), testContext)
		claim := onlyClaim(t, selection)
		assert.Equal(t, want, limiter.Claim{Role: claim.Role, Cost: claim.Cost}, method)
		assert.Equal(t, want.Cost == 0, selection.Applied[0].Uncounted, method)
	}
	assert.False(t, check{method: "DELETE"}.applies(p))
}

func TestSelectionOfAWholePlan(t *testing.T) {
	p := planOf(t, `{"rules": [
		{"name": "user", "by": ["user", "method"], "limit": 9, "period": "1s", "max_wait": "5s", "message": "slow down"},
		{"name": "ip", "by": ["ip"], "limit": 9, "period": "1s"},
		{"name": "tokens", "unit": "tokens", "limit": 9, "period": "1s", "mode": "shadow"},
		{"name": "images", "unit": "images", "limit": 9, "period": "1s"},
		{"name": "slots", "algorithm": "concurrency", "limit": 9}]}`)
	request := check{user: "42", method: "get"}.request()
	request.Cost, request.Units, request.MaxWait = 3, map[string]int64{"tokens": 7}, wire.Some(time.Second)

	s := p.Select(request, testContext)
	assert.Equal(t, []string{"ip", "images"}, s.Skipped)
	assert.Equal(t, []int64{3, 7, 1}, []int64{s.Claims[0].Cost, s.Claims[1].Cost, s.Claims[2].Cost})
	assert.Equal(t, "user=42 method=GET", s.Applied[0].Subject())
	assert.Equal(t, "slow down", s.Applied[0].Message)
	assert.Equal(t, time.Second, s.Claims[0].Rule.MaxWait, "a check lowers max_wait")
	assert.Zero(t, s.Claims[1].Rule.MaxWait, "and never raises it")
	assert.Equal(t, limiter.Shadow, s.Claims[1].Role)

	assert.Equal(t, []string{"ip"}, p.Counters(request, testContext).Skipped)
}
