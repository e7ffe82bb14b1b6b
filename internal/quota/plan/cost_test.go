package plan

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// allocated counts garbage too. No test in this package is parallel, so the bytes are all work's own.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// listOf joins count copies of an item, with # replaced by the number of each.
func listOf(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func requireLinearCost(t require.TestingT, text string) {
	const perByte, perPlan = 150, 64 << 10
	var spec Spec
	var err error
	cost := allocated(func() {
		if err = Decode([]byte(text), &spec); err == nil {
			_, err = Compile(spec)
		}
	})
	require.NoError(t, err)
	require.Less(t, cost, perPlan+perByte*len(text), "bytes allocated for a plan of %d", len(text))
}

func TestCapturesAndValuesDoNotMultiply(t *testing.T) {
	patterns := make([]string, 200)
	for i := range patterns {
		patterns[i] = `"` + strings.Repeat("/*", i) + `/{id}"`
	}
	entry := `{"endpoint": [` + strings.Join(patterns, ",") + `], "attrs": {"id": [` + listOf(10_000, `"#"`) + `]}}`
	text := `{"deny": [` + entry + `, ` + listOf(10, `{"endpoint": ["/*/{id}"], "user": [#]}`) + `]}`
	requireLinearCost(t, text)
	assert.True(t, check{endpoint: "/a/b/c/9999"}.denied(planOf(t, text)))
	assert.False(t, check{endpoint: "/a/b/c/10000"}.denied(planOf(t, text)))
}

// drawMatchText draws a match with up to most values in each list.
func drawMatchText(t *rapid.T, most int) string {
	list := func(items ...string) string {
		return "[" + listOf(rapid.SampledFrom([]int{1, 2, most}).Draw(t, "length"), rapid.SampledFrom(items).Draw(t, "item")) + "]"
	}
	var fields []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"user", "ip", "method", "endpoint", "attrs", "prefix", "absent"}), 1, 4, rapid.ID).Draw(t, "fields") {
		var value string
		switch name {
		case "user", "method":
			value = list(`"a"`, `"U#"`)
		case "ip":
			value = list(`"::/0"`, `"::#/127"`, `"10.0.0.1"`)
		case "endpoint":
			value = list(`"/"`, `"/*"`, `"/#/{id}"`, `"/{a#}/{id}/**"`, `"/A#*/%"`, `"n#"`)
		case "attrs":
			value = `{"id":` + list(`#`, `1`) + `,` + listOf(rapid.SampledFrom([]int{1, most}).Draw(t, "names"), `"a#":[1]`) + `}`
		case "prefix":
			value = `{"user":` + list(`"#-"`) + `,"attrs":{"id":` + list(`"A#."`) + `}}`
		default:
			value = list(`"ip"`, `"attr.#"`)
		}
		fields = append(fields, `"`+name+`":`+value)
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func drawPlanText(t *rapid.T) string {
	entries := rapid.SampledFrom([]int{1, 6, 40}).Draw(t, "entries")
	many := func(around string) string {
		item := strings.Replace(around, "@", drawMatchText(t, 120/entries), 1)
		return "[" + strings.Repeat(item+",", entries-1) + item + "]"
	}
	if rapid.Bool().Draw(t, "lists") {
		return `{"allow":` + many("@") + `,"deny":` + many("@") + `}`
	}
	rule := `{"name":"r#","limit":1,"period":"1s","fold":true,"by":[` + listOf(entries, `"attr.#"`) + `],"match":` + drawMatchText(t, 120) +
		`,"except":` + many("@") + `,"overrides":` + many(`{"limit":1,"match":@}`) + `}`
	return `{"rules":[` + listOf(rapid.IntRange(1, 2).Draw(t, "rules"), rule) + `]}`
}

func TestAllocationIsAMultipleOfAPlansSize(t *testing.T) {
	plans := rapid.Custom(drawPlanText)
	for seed := range 100 {
		requireLinearCost(t, plans.Example(seed))
	}
}

func TestLongListIsRefusedBeforeItIsBuilt(t *testing.T) {
	copies := func(count int, item string) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	for _, c := range []struct{ body, pointer, detail string }{
		{`{"rules":` + copies(100_000, `{}`) + `}`, "/rules", "at most 64 rules"},
		{`{"plan":{"rul\u0065s":` + copies(100_000, `{}`) + `}}`, "/plan/rules", "at most 64 rules"},
		{`{"allow":` + copies(maxEntries/2, `{}`) + `,"deny":` + copies(maxEntries/2+1, `{}`) + `}`, "/deny", "at most 50,000 entries"},
		{`{"rules":[{"overrides":` + copies(100_000, `{}`) + `}]}`, "/rules/0/overrides", "at most 10,000 overrides"},
		{`{"rules":[{"except":[{"prefix":{"attrs":{"a":` + copies(maxValues+1, `1`) + `}}}]}]}`, "/rules/0/except/0/prefix/attrs/a", "at most 300,000 values"},
		{`{"checks":` + copies(100_000, `{}`) + `}`, "/checks", "at most 10,000 checks"},
	} {
		var err error
		body := []byte(c.body)
		cost := allocated(func() { err = Decode(body, &Spec{}) })
		require.ErrorContains(t, err, c.detail)
		assert.Equal(t, c.pointer, err.(*fault.Error).Pointer) //nolint:errorlint // Decode wraps nothing
		// Reading copies the body once, and an escaped name reserves as much again: twice under the race
		// detector, where slices.Grow makes a temporary. Building any of these lists takes 8 times or more.
		assert.Less(t, cost, 4*len(body), c.detail)
	}
	assertInvalid(t, Decode([]byte(`{"deny":[{"user":`+copies(4000, `1e300`)+`}]}`), &Spec{}), "/deny/0/user", "numbers may add at most 1 MiB")
	assertInvalid(t, DecodeTerms([]byte(`{"limits":{`+listOf(65, `"r#":{}`)+`}}`), &Terms{}), "/limits", "at most 64 rules")
	require.NoError(t, DecodeTerms([]byte(`{"limits":{`+listOf(64, `"r#":{}`)+`}}`), &Terms{}))
}

func TestEveryListOfAMatchHasABound(t *testing.T) {
	for field := range reflect.TypeFor[Match]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		assert.Contains(t, matchBounds.Fields, name)
	}
}

func TestPlanPastTheNewLimitsIsEnforcedIfItIsStored(t *testing.T) {
	text := []byte(`{"deny": [{"method": [` + strings.Repeat(`"A",`, maxValues) + `"PUT"]}]}`)
	require.ErrorContains(t, Decode(text, &Spec{}), "at most 300,000 values")
	var spec Spec
	require.NoError(t, wire.Decode(text, &spec))
	p, err := Compile(spec)
	require.NoError(t, err)
	assert.True(t, check{method: "PUT"}.denied(p))
}

func TestEntriesThatNoIndexCanTellApartAreRefusedOnlyInANewPlan(t *testing.T) {
	for _, deny := range []string{
		listOf(5001, `{"present": ["attr.#"]}`),
		listOf(5001, `{"user": ["a"], "absent": ["attr.#"]}`),
		listOf(5001, `{"attrs": {"#": [1]}}`),
		`{"endpoint": [` + listOf(101, `"/{a#}"`) + `], "absent": [` + listOf(100, `"attr.#"`) + `]}`,
	} {
		spec := decoded[Spec](t, `{"deny": [`+deny+`]}`)
		_, err := CompileNew(*spec)
		require.ErrorContains(t, err, "at most 10,000")
		p, err := Compile(*spec)
		require.NoError(t, err)
		assert.True(t, check{user: "a", endpoint: "/a", attrs: attrs{"5000": "1"}}.denied(p))
	}
}

func TestLongSegmentIsDecodedAndFoldedOnce(t *testing.T) {
	p := planOf(t, bucketWith(`"fold": true, "match": {"endpoint": ["/{id}"]}, "overrides": [`+
		listOf(1000, `{"match": {"attrs": {"id": ["#"]}}, "limit": 1}, {"match": {"absent": ["attr.id"]}, "limit": 1}`)+`]`))
	request := check{user: "A", endpoint: "/" + strings.Repeat("A%25", 2000)}.request()
	var selection Selection
	assert.Less(t, allocated(func() { selection = p.Select(request, testContext) }), 100<<10)
	assert.EqualValues(t, 10, onlyClaim(t, selection).Rule.Limit)
}

func FuzzDecode(f *testing.F) {
	plans := rapid.Custom(drawPlanText)
	for seed := range 5 {
		f.Add([]byte(plans.Example(seed)))
	}
	for _, seed := range []string{
		``, `null`, `{"rules": [}`, `{"rules": {"a": [1]}}`, `{"rules": [{"name": 1e300}]}`, `{"deny": [null]}`, `{"deny": [], "deny": []}`,
		"\xff\xfe{\x00}\x00", strings.Repeat("[", 20_000), bucketWith(`"fold": true, "by": ["endpoint"], "count": {"endpoint": ["/{a}/b*"]}`),
		algorithmWith("calendar", `, "period": "day", "overrides": [{"match": {"user": [1]}, "limit": 1, "expires_at": "2027-01-01T00:00:00Z"}]`),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var spec Spec
		err := Decode(data, &spec)
		if err == nil {
			_, err = CompileNew(spec)
		}
		if err != nil {
			require.NotZero(t, fault.KindOf(err), "a refusal is the caller's fault, not a 500")
			return
		}
		stored, err := wire.Encode(spec)
		require.NoError(t, err)
		p, err := Compile(*decoded[Spec](t, string(stored)))
		require.NoError(t, err, "what can be saved can be loaded")
		odd := check{user: " A", ip: "2002:a00:1::", method: "HEAD", endpoint: "/0;a/b%2F../1", attrs: attrs{"id": "1"}}
		selection := p.Select(odd.request(), testContext)
		require.Len(t, selection.Applied, len(selection.Claims))
	})
}
