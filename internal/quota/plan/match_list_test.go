package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/wire"
)

// tried lists the matches that a lookup could test. It swaps each for one that fits anything and
// then declines it, which makes every try visible. The list is of no use afterwards.
func tried(list *matchList, c check) (positions []int) {
	for i := range list.matches {
		list.matches[i] = &match{}
	}
	list.first(bind(&c.request().Subject), func(i int) bool {
		positions = append(positions, i)
		return false
	})
	return positions
}

func TestLookupAmongTenThousandTriesOne(t *testing.T) {
	const wanted = 9876
	subject := check{user: "9876", ip: "10.38.148.7", method: "GET", endpoint: "/p/9876", attrs: attrs{"org": "9876", "agent": "9876/1.0"}}
	for name, nth := range map[string]func(i int) Match{
		"user":          func(i int) Match { return Match{User: []wire.Identifier{wire.Identifier(fmt.Sprint(i))}} },
		"network":       func(i int) Match { return Match{IP: []string{fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)}} },
		"path":          func(i int) Match { return Match{Endpoint: []string{fmt.Sprint("/p/", i)}} },
		"wildcard path": func(i int) Match { return Match{Endpoint: []string{fmt.Sprintf("/*/%d", i)}} },
		"prefix": func(i int) Match {
			return Match{Prefix: &Prefix{Attrs: map[string][]wire.Text{"agent": {wire.Text(fmt.Sprint(i, "/"))}}}}
		},
		"attr beside a shared method": func(i int) Match {
			return Match{Method: []string{"GET"}, Attrs: map[string][]wire.Text{"org": {wire.Text(fmt.Sprint(i))}}}
		},
		"captured segment": func(i int) Match {
			return Match{Endpoint: []string{"/p/{id}"}, Attrs: map[string][]wire.Text{"id": {wire.Text(fmt.Sprint(i))}}}
		},
	} {
		rule := RuleSpec{Name: "r", Limit: new(wire.Count(1)), Period: "1s"}
		for i := range MaxOverrides {
			rule.Overrides = append(rule.Overrides, Override{nth(i), Allowance{Limit: new(wire.Count(i))}})
		}
		p, err := Compile(Spec{Rules: []RuleSpec{rule}})
		require.NoError(t, err)
		assert.EqualValues(t, wanted, subject.claim(t, p).Rule.Limit, name)
		list := p.rules[0].overrideMatches
		assert.LessOrEqual(t, len(list.lookups), 2, name)
		assert.Equal(t, []int{wanted}, tried(list, subject), name)
	}
}

func TestLookupAmongManyWildcardPathsTriesOneAndAllocatesNothing(t *testing.T) {
	var paths []string
	for i := range 10_000 {
		paths = append(paths, fmt.Sprintf("/t%d/*/r%d.*", i/100, i%100))
	}
	p, err := CompileNew(Spec{Deny: []Match{{Endpoint: paths}}})
	require.NoError(t, err)
	subject := &check{endpoint: "/t12/x/r34.json"}.request().Subject
	assert.Equal(t, []int{1234}, p.deny.matches[0].paths.find(nil, subject.Endpoint.key))
	assert.Zero(t, testing.AllocsPerRun(10, func() { assert.True(t, p.Denies(subject, start)) }))
}

// someOf is mostly nil, so that matches are loose enough to fit.
func someOf[T any](t *rapid.T, label string, choices ...T) []T {
	if rapid.IntRange(0, 2).Draw(t, "has "+label) != 2 {
		return nil
	}
	return rapid.SliceOfN(rapid.SampledFrom(choices), 1, 2).Draw(t, label)
}

func drawMatch(t *rapid.T) *match {
	spec := Match{
		User:     someOf[wire.Identifier](t, "user", "a", "b"),
		IP:       someOf(t, "ip", "10.0.0.0/8", "10.0.0.1", "2001:db8::/32", "::/0"),
		Method:   someOf(t, "method", "GET", "POST"),
		Endpoint: someOf(t, "endpoint", "/**", "/{id}/*", "/*/{id}", "/a/b", "/a/{other}", "name", "/a*", "/a*/b", "/a/**"),
		Absent:   someOf(t, "absent", "user", "attr.id", "attr.other"),
	}
	if ids := someOf[wire.Text](t, "id", "a", "b"); ids != nil {
		spec.Attrs = map[string][]wire.Text{"id": ids}
	}
	if users := someOf[wire.Identifier](t, "user prefix", "a", "ab", "b"); users != nil {
		spec.Prefix = &Prefix{User: users}
	}
	m, err := compileMatch(&spec)
	require.NoError(t, err)
	return m
}

// drawBinding is a subject as a rule's count and match may have left it.
func drawBinding(t *rapid.T) binding {
	one := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	subject := bind(&check{
		user: one("user", "a", "b", "abc", "A", ""), ip: one("ip", "10.0.0.1", "10.9.9.9", "2001:db8::1", "64:ff9b::10.0.0.1", ""),
		method:   one("method", "GET", "HEAD", "POST", ""),
		endpoint: one("endpoint", "/a/b", "/b/a", "/A/B", "/a", "/ab/b", "/a;x/b", "name", ""), attrs: attrs{"id": wire.Text(one("id", "", "a", "b"))},
	}.request().Subject)
	if rapid.Bool().Draw(t, "fold") {
		subject.aliases |= foldedText
	}
	for range 2 {
		outer, err := compileMatch(&Match{Endpoint: []string{one("outer pattern", "/{id}/*", "/*/{id}", "/**", "/none")}})
		require.NoError(t, err)
		outer.bind(&subject)
	}
	return subject
}

func TestIndexFindsWhatALinearScanFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		matches := rapid.SliceOfN(rapid.Custom(drawMatch), 0, 12).Draw(t, "matches")
		list := newMatchList(matches)
		for range 10 {
			subject := drawBinding(t)
			var scanned, found []int
			for i, m := range matches {
				if m.bind(new(subject)) {
					scanned = append(scanned, i)
				}
			}
			// Each one found then expires, which brings out the next.
			unexpired := func(i int) bool { return !slices.Contains(found, i) }
			for i, ok := list.first(subject, unexpired); ok; i, ok = list.first(subject, unexpired) {
				found = append(found, i)
			}
			require.Equal(t, scanned, found)
		}
	})
}

func TestIndexOfPatternsFindsTheFirstThatFits(t *testing.T) {
	pathOf := func(segments ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(segments), 0, 3), func(s []string) string { return "/" + strings.Join(s, "/") })
	}
	patterns := rapid.Custom(func(t *rapid.T) string {
		return pathOf("a", "ab", "b", "*", "a*", "ab*").Draw(t, "path") + rapid.SampledFrom([]string{"", "/**"}).Draw(t, "rest")
	})
	rapid.Check(t, func(t *rapid.T) {
		indexed, err := compileMatch(&Match{Endpoint: rapid.SliceOfN(patterns, fewEnoughToScan+1, 20).Draw(t, "patterns")})
		require.NoError(t, err)
		subject := bind(&check{endpoint: pathOf("a", "ab", "abc", "b", "*").Draw(t, "endpoint")}.request().Subject)
		scanned, found := subject, subject
		require.Equal(t, (&match{patterns: indexed.patterns}).bind(&scanned), indexed.bind(&found))
		require.Same(t, scanned.patterns[0], found.patterns[0])
		require.LessOrEqual(t, len(indexed.paths.find(nil, subject.Endpoint.key)), indexed.worstSteps())
	})
}
