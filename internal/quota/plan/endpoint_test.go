package plan

import (
	"strings"
	"testing"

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

func TestEscapedSlashDoesNotClimbOut(t *testing.T) {
	p := planOf(t, `{"allow": [{"endpoint": ["/health"]}]}`)
	assert.True(t, p.Exempts(&check{endpoint: "/search/../health"}.request().Subject))
	assert.False(t, p.Exempts(&check{endpoint: "/search/x%2F..%2F..%2Fhealth"}.request().Subject))
}

func TestPatterns(t *testing.T) {
	for text, c := range map[string]struct{ fit, misfit []string }{
		"/Orders/":       {[]string{"/orders", "/ORDERS/"}, []string{"/orders/1", "orders", ""}},
		"/orders/*":      {[]string{"/orders/1", "/orders/a%2Fb"}, []string{"/orders", "/orders/1/items", "/order/1"}},
		"/orders/**":     {[]string{"/orders", "/orders/1/items"}, []string{"/ordersx", "/"}},
		"/**":            {[]string{"/", "/a/b"}, []string{"getProduct", ""}},
		"/U/{id}/*/**":   {[]string{"/u/1/a", "/u/1/a/b"}, []string{"/u/1"}},
		"/v1/jobs:batch": {[]string{"/v1/jobs:batch"}, []string{"/v1/jobs"}},
		"getProduct":     {[]string{"getProduct"}, []string{"getproduct", "/getProduct"}},
	} {
		p, err := parsePattern(text)
		require.NoError(t, err)
		for _, endpoint := range c.fit {
			assert.True(t, p.matches(ParseEndpoint(endpoint)), "%s should fit %s", endpoint, text)
		}
		for _, endpoint := range c.misfit {
			assert.False(t, p.matches(ParseEndpoint(endpoint)), "%s should not fit %s", endpoint, text)
		}
	}
}

func TestPatternsThatWouldSilentlyMatchNothing(t *testing.T) {
	for text, want := range map[string]string{
		" ":           "must be a path or a name",
		"orders/*":    "start it with /",
		"/search?q=1": "has a query",
		"/**/a":       "only at its end",
		"/*.json":     "only as a whole segment",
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

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"/a/{id}", "/*/{x}/**", "/**", "/a/**/b", "/{a}/{a}", "name", "/%7Bid%7D", "x://h/{id}/", "/İ/{id}"} {
		f.Add(seed, "/a/B/c")
		f.Add(seed, "/a/%2F")
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		p, err := parsePattern(text)
		if err != nil {
			require.Equal(t, fault.Invalid, fault.KindOf(err))
			return
		}
		require.True(t, p.matches(ParseEndpoint(text)), "a pattern fits its own text")
		if endpoint := ParseEndpoint(other); p.matches(endpoint) {
			require.NotEmpty(t, p.generalise(endpoint))
			for _, index := range p.captures {
				require.NotEmpty(t, endpoint.segment(index))
			}
		}
	})
}
