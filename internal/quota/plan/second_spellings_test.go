package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func paths(texts ...string) (checks []check) {
	for _, text := range texts {
		checks = append(checks, check{endpoint: text})
	}
	return checks
}

func TestSecondSpellingIsCaughtAndNeverExempt(t *testing.T) {
	for match, c := range map[string]struct{ first, second, other []check }{
		`{"method": ["GET"]}`:  {[]check{{method: "get"}}, []check{{method: "HEAD"}}, []check{{method: "POST"}}},
		`{"method": ["HEAD"]}`: {first: []check{{method: "HEAD"}}, other: []check{{method: "GET"}}},
		`{"ip": ["192.0.2.0/24"]}`: {
			[]check{{ip: "192.0.2.45"}, {ip: "::ffff:192.0.2.45"}},
			[]check{{ip: "64:ff9b::192.0.2.45"}, {ip: "2002:c000:22d::1"}, {ip: "2001:0:4136:e378:8000:63bf:3fff:fdd2"}},
			[]check{{ip: "64:ff9b::192.0.3.45"}, {ip: "2001:db8::192.0.2.45"}},
		},
		`{"ip": ["2002::/16"]}`: {first: []check{{ip: "2002:c000:22d::1"}}, other: []check{{ip: "192.0.2.45"}}},
		`{"endpoint": ["/api/login"]}`: {
			paths("/api/login", "/api/login?a=;", "/api/%6Cogin", "https://example.com/api/login"),
			paths("/API/login", "/api/login/", "//api/login", "/x/../api/login", "/x/%2e%2e/api/login", "/api/login;a", "/api;a=1/login%3Bb",
				"/api%2Flogin", `/api\login`, "/api%5Clogin", "/x/..;/api/login", "/x/y%2F..%2F..%2Fapi/login"),
			paths("/api/logins", "/api/login.json", "/api;login", "/api%252Flogin"),
		},
		`{"endpoint": ["/static/**"]}`: {
			paths("/static", "/static/", "/static/A.css", "/static/a;v=1", "/static/a%2Fb", "/static/a/../b", "/static/.well-known"),
			paths("/Static/a", "/static/../admin", "/static/%2e%2e/admin", "/static/..;/admin", "/static/..%2Fadmin", `/static/..\admin`),
			paths("/statics"),
		},
		`{"endpoint": ["/Docs/*/"]}`:          {first: paths("/Docs/a/"), second: paths("/docs/a/", "/Docs/a", "/Docs/a%2Fb/")},
		`{"endpoint": ["/repos/a%2Fb/**"]}`:   {first: paths("/repos/a%2fb/tags"), other: paths("/repos/a/b/tags")},
		`{"endpoint": ["/login;jsessionid"]}`: {first: paths("/login;jsessionid"), other: paths("/login", "/login;a")},
	} {
		// Four other entries make the list long enough to be indexed.
		for _, list := range []string{`[` + match + `]`, `[` + strings.Repeat(`{"user": ["nobody"]}, `, fewEnoughToScan) + match + `]`} {
			lists, rule, exception := planOf(t, `{"allow": `+list+`, "deny": `+list+`}`), planOf(t, bucketWith(`"match": `+match)), planOf(t, bucketWith(`"except": `+list))
			expect := func(checks []check, caught, exempt bool) {
				for _, one := range checks {
					got := []bool{one.denied(lists), one.applies(rule), one.exempt(lists), !one.applies(exception)}
					assert.Equal(t, []bool{caught, caught, exempt, exempt}, got, "deny, rule, allow and except of %s for %+v", match, one)
				}
			}
			expect(c.first, true, true)
			expect(c.second, true, false)
			expect(c.other, false, false)
		}
	}
}

func TestSecondSpellingSharesTheCounter(t *testing.T) {
	for fields, checks := range map[string][]check{
		`"by": ["method"], "match": {"method": ["GET"]}`: {{method: "GET"}, {method: "HEAD"}},
		`"by": ["ip"]`:       {{ip: "192.0.2.45"}, {ip: "64:ff9b::192.0.2.45"}, {ip: "2002:c000:22d:7::1"}},
		`"by": ["endpoint"]`: paths("/login", "/login;1", "/login;2"),
		`"by": ["endpoint"], "match": {"endpoint": ["/a/b"]}`: paths("/a/b", "/a%2Fb", `/a\b;1`),
		`"by": ["attr.id"], "match": {"endpoint": ["/{id}"]}`: paths("/7", "/7;1"),
		`"by": ["user"], "fold": true`: {
			{user: "ann@example.com"}, {user: "Ann@Example.COM"}, {user: "\u00a0ann@example.com\t"}, {user: "ann@example.com" + strings.Repeat(" ", 2000)},
		},
		`"by": ["attr.name"], "fold": true`: {{attrs: attrs{"name": "ΟΔΟΣ"}}, {attrs: attrs{"name": "οδος"}}},
		`"fold": true, "by": ["user"]`:      {{user: " "}, {user: "  "}},
	} {
		p := planOf(t, bucketWith(fields))
		for _, other := range checks[1:] {
			assert.Equal(t, checks[0].claim(t, p).Counter, other.claim(t, p).Counter, "%s: %+v", fields, other)
		}
	}
}

func TestHeadIsNotGetWhereThePlanLimitsHeadItself(t *testing.T) {
	p := planOf(t, `{"deny": [{"method": ["GET"], "endpoint": ["/own/secret"]}], "rules": [
		{"name": "get", "match": {"method": ["GET"]}, "limit": 1, "period": "1s"},
		{"name": "head", "match": {"method": ["HEAD"], "endpoint": ["/own/**"]}, "by": ["user"], "limit": 9, "period": "1s"},
		{"name": "trial", "match": {"method": ["HEAD"], "endpoint": ["/trial"]}, "mode": "shadow", "limit": 9, "period": "1s"},
		{"name": "both", "match": {"method": ["GET", "HEAD"], "endpoint": ["/both"]}, "by": ["method"], "limit": 9, "period": "1s"}]}`)
	for want, c := range map[string]check{
		"head(user=a)":           {endpoint: "/own", user: "a"},
		"get()":                  {endpoint: "/own"},
		"get()trial()":           {endpoint: "/trial"},
		"get()both(method=HEAD)": {endpoint: "/both"},
	} {
		c.method = "HEAD"
		var got string
		for _, applied := range p.Select(c.request(), testContext).Applied {
			got += applied.Name + "(" + applied.Subject() + ")"
		}
		assert.Equal(t, want, got)
	}
	assert.True(t, check{method: "HEAD", endpoint: "/own/secret", user: "a"}.denied(p))
}

func TestFoldWidensTheRuleAndNotItsExceptions(t *testing.T) {
	p := planOf(t, bucketWith(`"fold": true, "match": {"prefix": {"user": ["Bot-"]}}, "except": [{"user": ["bot-ours"]}]`))
	for user, want := range map[string]bool{"Bot-1": true, "BOT-1": true, "bot-ours": false, "BOT-OURS": true, "robot-1": false} {
		assert.Equal(t, want, check{user: user}.applies(p), user)
	}
	ann := check{user: "ann"}
	assert.Equal(t, ann.claim(t, planOf(t, bucketWith(`"by": ["user"]`))).Counter, ann.claim(t, planOf(t, bucketWith(`"by": ["user"], "fold": true`))).Counter,
		"switching it on keeps the usage of a subject that is folded already")
}

func TestSecondSpellingGetsOnlyALowerOverride(t *testing.T) {
	p := planOf(t, bucketWith(`"fold": true, "overrides": [
		{"match": {"user": ["vip"]}, "limit": 99}, {"match": {"user": ["Pest"]}, "limit": 1},
		{"match": {"ip": ["192.0.2.1"]}, "limit": 99}, {"match": {"method": ["GET"]}, "limit": 2}]`))
	for _, c := range []struct {
		check check
		limit int64
	}{
		{check{user: "vip"}, 99}, {check{user: "VIP"}, 10}, {check{user: "PEST "}, 1}, {check{ip: "2002:c000:201::"}, 10}, {check{method: "HEAD"}, 2},
	} {
		assert.Equal(t, c.limit, c.check.claim(t, p).Rule.Limit, "%+v", c.check)
	}
}

func TestCapturedSecondSpellingEarnsNoException(t *testing.T) {
	p := planOf(t, bucketWith(`"match": {"endpoint": ["/p/{id}"]}, "except": [{"attrs": {"id": ["free"]}}]`))
	assert.False(t, check{endpoint: "/p/free"}.applies(p))
	assert.True(t, check{endpoint: "/p/free;x"}.applies(p))
}

func TestDotsBehindAParameterDoNotRenameTheCounter(t *testing.T) {
	p := planOf(t, bucketWith(`"match": {"endpoint": ["/orgs/{org}/**"]}, "by": ["attr.org"]`))
	acme := check{endpoint: "/orgs/acme/x"}.claim(t, p).Counter
	for _, c := range paths("/orgs/acme/..;/r1/x", "/orgs/acme/;a/../r1", "/orgs/acme/..;/../r1", "/orgs/r1/../acme;1/x", "/x/..;/orgs/acme") {
		assert.Equal(t, acme, c.claim(t, p).Counter, c.endpoint)
	}
}

func TestPathGetsTheLowestLimitOfItsReadings(t *testing.T) {
	p := planOf(t, bucketWith(`"overrides": [
		{"match": {"endpoint": ["/export/**"]}, "limit": 2}, {"match": {"endpoint": ["/bulk/**", "/repos/a%2Fb/**"]}, "limit": 99}]`))
	for endpoint, want := range map[string]int64{
		"/export/..;/x": 2, "/x/..;/export/a": 2, "/export%2Fa": 2, "/export/../bulk/a": 2,
		"/bulk/..;/x": 10, "/x/..;/bulk/a": 10, "/bulk;a/x": 10, "/repos/a%2Fb/..%2F..%2Fx": 10,
		"/bulk/a;v=1": 99, "/repos/a%2Fb/tags": 99,
	} {
		assert.Equal(t, want, check{endpoint: endpoint}.claim(t, p).Rule.Limit, endpoint)
	}
}

func TestHeadWithAnOverrideOfItsOwnLeavesGetsCounterAlone(t *testing.T) {
	get, head := check{user: "a", method: "GET"}, check{user: "a", method: "HEAD"}
	p := planOf(t, bucketWith(`"match": {"method": ["GET"]}, "by": ["user", "method"], "overrides": [
		{"match": {"method": ["HEAD"], "user": ["a"]}, "limit": 100000}, {"match": {"method": ["GET"]}, "limit": 2}]`))
	assert.NotEqual(t, get.claim(t, p).Counter, head.claim(t, p).Counter)
	assert.EqualValues(t, 100000, head.claim(t, p).Rule.Limit)
	assert.Equal(t, "user=a method=HEAD", p.Select(head.request(), testContext).Applied[0].Subject())
	assert.EqualValues(t, 2, check{user: "b", method: "HEAD"}.claim(t, p).Rule.Limit)

	p = planOf(t, bucketWith(`"by": ["user", "method"], "overrides": [{"match": {"method": ["GET", "HEAD"]}, "limit": 99}]`))
	assert.Equal(t, get.claim(t, p).Counter, head.claim(t, p).Counter)
}

func TestPatternWithAnEscapedSlashExemptsNoPathWithDots(t *testing.T) {
	list := `[{"endpoint": ["/repos/a%2Fb/**"]}]`
	allow, except := planOf(t, `{"allow": `+list+`}`), planOf(t, bucketWith(`"except": `+list))
	for _, c := range paths("/repos/a%2Fb/..;/..;/admin", "/repos/a%2Fb/..%2F..%2F..%2Fadmin", `/repos/a%2Fb/..\..\..\admin`) {
		assert.False(t, c.exempt(allow), c.endpoint)
		assert.True(t, c.applies(except), c.endpoint)
	}
	assert.True(t, check{endpoint: "/repos/a%2Fb/.github;v=1"}.exempt(allow))
}

func TestEscapedByteInAPatternIsNoWildcard(t *testing.T) {
	for text, c := range map[string]struct{ own, other string }{
		"/a%ff%ff":   {"/a%FF%ff", "/a%fe%fe"},
		"/a%fe":      {"/a%fe", "/a%ff"},
		"/a%fe/":     {"/a%fe/", "/a%fe"},
		"/a%ff/{id}": {"/a%ff/%fe", "/a%fd/1"},
	} {
		list := `[{"endpoint": ["` + text + `"]}]`
		allow, except := planOf(t, `{"allow": `+list+`}`), planOf(t, bucketWith(`"except": `+list))
		assert.True(t, check{endpoint: c.own}.exempt(allow), text)
		assert.False(t, check{endpoint: c.own}.applies(except), text)
		assert.False(t, check{endpoint: c.other}.exempt(allow), text)
	}
}

func TestFoldedValueOfAnOverrideRaisesNoLimit(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat(`{"match": {"user": ["nobody"]}, "limit": 5}, `, fewEnoughToScan)} {
		p := planOf(t, bucketWith(`"fold": true, "overrides": [`+padding+`
			{"match": {"user": ["VIP"]}, "limit": 99}, {"match": {"prefix": {"user": ["Team "]}}, "limit": 99},
			{"match": {"user": ["Pest"]}, "limit": 1}, {"match": {"prefix": {"user": [" Bot ", "  "]}}, "limit": 1}]`))
		for user, want := range map[string]int64{
			"VIP": 99, "vip": 10, "Team a": 99, "team a": 10, "teamster": 10, "pest": 1, "PEST": 1, "BOT a": 1, "botanist": 10,
		} {
			assert.Equal(t, want, check{user: user}.claim(t, p).Rule.Limit, user)
		}
	}
}
