package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
)

func TestOnePathManySpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"/login": {
			"/login", "/login/", "//login", "/login?x=1", "/login#top", "/%6Cogin", "/LOGIN", "/a/../login", "/../login",
			"/./login/.", "/a/%2e%2E/login", "https://example.com:8443/login?next=/home",
		},
		"/":          {"/", "//", "/..", "/?a", "https://example.com", "https://example.com?a=/b"},
		"/a%2fb":     {"/a%2Fb", "/a%2fb"},
		"/100%25":    {"/100%", "/100%25"},
		"/%256cogin": {"/%256Cogin"}, // decoded once
		"/café":      {"/caf%C3%A9", "/CAFÉ"},
		"getProduct": {"getProduct", " getProduct "},
		"a/../B?c":   {"a/../B?c"},
	} {
		for _, text := range spellings {
			assert.Equal(t, want, ParseEndpoint(text).String(), text)
		}
	}
}

// If this fails, a check retried on a node of another release is a conflict.
func TestFingerprintOfAnEndpointIsStable(t *testing.T) {
	assert.Equal(t, `plan.Endpoint{cased:"/Login;a", key:"/login;a"}`, fmt.Sprintf("%#v", ParseEndpoint("//Login;a/")))
}

func (p *pattern) fits(text string) bool { return p.matches(new(ParseEndpoint(text).spelling)) }

func TestPatterns(t *testing.T) {
	for text, c := range map[string]struct{ fit, misfit []string }{
		"/Orders/":       {[]string{"/orders", "/ORDERS/"}, []string{"/orders/1", "orders", ""}},
		"/orders/*":      {[]string{"/orders/1", "/orders/a%2Fb"}, []string{"/orders", "/orders/1/items", "/order/1"}},
		"/orders/**":     {[]string{"/orders", "/orders/1/items"}, []string{"/ordersx", "/"}},
		"/**":            {[]string{"/", "/a/b"}, []string{"getProduct", ""}},
		"/U/{id}/*/**":   {[]string{"/u/1/a", "/u/1/a/b"}, []string{"/u/1"}},
		"/v1/jobs:batch": {[]string{"/v1/jobs:batch"}, []string{"/v1/jobs"}},
		"/login.*":       {[]string{"/login.json", "/Login.XML", "/login."}, []string{"/login", "/logins", "/login.json/a"}},
		"/api/import*":   {[]string{"/api/import", "/api/import-csv"}, []string{"/api/impor", "/api/import/csv"}},
		"/v*/{id}/**":    {[]string{"/v/1", "/v2/1/a"}, []string{"/v2", "/w/1"}},
		"getProduct":     {[]string{"getProduct"}, []string{"getproduct", "/getProduct"}},
	} {
		p, err := parsePattern(text)
		require.NoError(t, err)
		for _, endpoint := range c.fit {
			assert.True(t, p.fits(endpoint), "%s should fit %s", endpoint, text)
		}
		for _, endpoint := range c.misfit {
			assert.False(t, p.fits(endpoint), "%s should not fit %s", endpoint, text)
		}
	}
}

func TestPatternsThatWouldSilentlyMatchNothing(t *testing.T) {
	for text, want := range map[string]string{
		" ":           "must be a path or a name",
		"orders/*":    "start it with /",
		"/search?q=1": "has a query",
		"/**/a":       "only at its end",
		"/*.json":     "* only at the end of a segment",
		"/a**":        "only as a whole segment",
		"/{a}*":       "only as a whole segment",
		"/{}":         "only as a whole segment",
		"/{a}/{a}":    "captures {a} twice",
		"/users/:id":  "as {name}, not :name",
	} {
		_, err := parsePattern(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzEndpoint(f *testing.F) {
	for _, seed := range []string{"/a/../b", "//a%2F..%2f", "/%", "/%25%2e", "x://h/%2E%2E/a?b", "name", "/İ/\xff", "/%ff%3F"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		endpoint := ParseEndpoint(text)
		if endpoint.cased == "" {
			require.Equal(t, strings.TrimSpace(text), endpoint.String())
			return
		}
		require.True(t, strings.HasPrefix(endpoint.key, "/"))
		require.Equal(t, strings.Count(endpoint.cased, "/"), strings.Count(endpoint.key, "/"))
		require.LessOrEqual(t, strings.Count(endpoint.key, "/"), strings.Count(text, "/"), "decoding makes no new segment")
		if endpoint.key == "/" {
			return
		}
		for i := range strings.Count(endpoint.key, "/") {
			require.NotContains(t, []string{"", ".", ".."}, endpoint.segment(i))
		}
	})
}

// expressionOf says what a pattern means a second time, in another way.
func expressionOf(text string) *regexp.Regexp {
	endpoint := ParseEndpoint(text)
	expression := regexp.QuoteMeta(endpoint.key)
	if endpoint.cased != "" {
		expression = regexp.MustCompile(`\\\{[^/]*`).ReplaceAllLiteralString(expression, `\*`)
		expression = strings.NewReplacer(`/\*\*`, `(/.*)?`, `/\*`, `/[^/]+`, `\*`, `[^/]*`).Replace(expression)
	}
	return regexp.MustCompile(`(?s)^` + expression + `$`)
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{
		"/a/{id}", "/*/{x}/**", "/**", "/a/**/b", "/{a}/{a}", "name", "/%7Bid%7D", "x://h/{id}/", "/İ/{id}", "/a*/b*/c", "/a/%2A", "/a%ff*", "/a/b.*/**",
		"/a%ff%ff", "/a%fe", "/a%fe/",
	} {
		for _, other := range []string{"/a/B/c", "/a/%2F", "/", "/a/b.json/x", "/a%fe", "/a%ff%ff", "name"} {
			f.Add(seed, other)
		}
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		p, err := parsePattern(text)
		if err != nil {
			require.Equal(t, fault.Invalid, fault.KindOf(err))
			return
		}
		if !utf8.ValidString(text + " " + other) {
			return // JSON lets no such text through
		}
		require.True(t, p.fits(text), "a pattern fits its own text")
		if own := ParseEndpoint(text); own.cased != "" && own.cased == own.written {
			require.True(t, p.fitsAsWritten(own.written), "a clean pattern exempts its own text")
		}
		endpoint := ParseEndpoint(other)
		require.NotPanics(t, func() { p.fitsAsWritten(endpoint.written) })
		require.Equal(t, endpoint.key != "" && expressionOf(text).MatchString(endpoint.key), p.fits(other))
		if p.fits(other) {
			require.NotEmpty(t, p.generalise(&endpoint.spelling))
			for _, c := range p.captures {
				require.NotEmpty(t, endpoint.segment(c.segment))
			}
			among := Match{Endpoint: []string{text, "/a/b", "/*/x", "/a/x*", "/x/**", "/a/*/x"}}
			m, err := compileMatch(&among)
			require.NoError(t, err)
			require.Contains(t, m.paths.find(nil, endpoint.key), 0, "the index finds it")
		}
	})
}
