package planimport_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planimport"
)

const (
	mebibyte   = 1 << 20
	tooMuch    = "too many settings"
	usesZoneA  = "limit_req_zone $k zone=a:1m rate=1r/s; limit_req zone=a;\n"
	kongPlugin = "plugins: [{name: rate-limiting, config: {hour: 1}}]"
)

func filled(part string) string { return strings.Repeat(part, (mebibyte-1000)/len(part)) }

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x]\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func nestedMaps() string {
	text := usesZoneA + "map $m1 $k { default $m1; }\n"
	for i := range 7 {
		text += fmt.Sprintf("map $h%d $m%[1]d { %s }\n", i+1, repeated(30, fmt.Sprintf("v%%[1]d %%[1]d$m%d$m%[1]d;", i+2)))
	}
	return text
}

// costlyFile has a part of the error that it must end in.
type costlyFile struct{ name, from, text, failure string }

func oneForEachBound() []costlyFile {
	return []costlyFile{
		{"over the size", "kong", filled("#") + strings.Repeat("#", 1001), "at most 1 MiB"},
		{"aliases of aliases", "kong", aliasBomb(), tooMuch},
		{"an alias in itself", "envoy", "descriptors: &a [{key: k, descriptors: *a}]", "contains itself"},
		{"deep lists", "sentinel", filled("["), "not valid YAML"},
		{"deep blocks", "nginx", filled("a{"), "at most 20000 blocks"},
		{"nested blocks", "nginx", strings.Repeat("a{", 19_000) + strings.Repeat("}", 19_000), "nested more than"},
		{"includes of includes", "nginx", repeated(40, "# configuration file /%d.conf:\ninclude /*.conf;\n"), tooMuch},
		{"prefixes times expressions", "nginx", usesZoneA + repeated(5000, "location /%[1]d { limit_req zone=a burst=%[1]d; } location ~ %[1]d$ { }\n"), tooMuch},
		{"maps of maps", "nginx", nestedMaps(), tooMuch},
		{"replacements", "envoy", "descriptors:\n" + repeated(3000, "- {key: k%[1]d, rate_limit: {unit: day, name: a, replaces: [{name: a}]}}\n- {key: k%[1]d, value: v}\n"), tooMuch},
	}
}

// dearestFound take too long under the race detector to be in every run of the tests.
func dearestFound() []costlyFile {
	return []costlyFile{
		{"aliases of a long text", "kong", "a: &a " + strings.Repeat("x", mebibyte/2) + "\nb: [" + strings.Repeat("*a,", 100_000) + "]", tooMuch},
		{"many values", "sentinel", "[" + filled("1,") + "]", tooMuch},
		{"many documents", "spring", filled("---\n"), "found no"},
		{"deep keys", "spring", "spring." + filled("a.") + "b=1", "nested more than"},
		{"references to references", "spring", "a: " + strings.Repeat("x", 500_000) + "\nspring.cloud.gateway.b: " + strings.Repeat("${a}", 100_000), tooMuch},
		{"open placeholders", "kong", "a: '" + filled("{{ ${a} <% {% ") + "'", "found no"},
		{"many directives", "nginx", filled("a;"), tooMuch},
		{"open Lua strings", "nginx", "a_by_lua_block {" + filled(`[[ " ' --[=[`), "not valid nginx"},
		{"long expressions", "nginx", usesZoneA + filled("location ~ ^/"+strings.Repeat("[a-h]", 2)+strings.Repeat("(x)", 300)+" { }\n"), tooMuch},
		{"many servers", "nginx", usesZoneA + repeated(15_000, "server { server_name h%d; }\n"), tooMuch},
		{"many limits in one block", "nginx", usesZoneA + repeated(30_000, "limit_conn z%d 1;") + repeated(5000, "location /%d { }"), tooMuch},
		{"many wildcards", "envoy", "descriptors:\n" + repeated(12_000, "- {key: k, value: %d*, rate_limit: {unit: day}}\n"), tooMuch},
		{"many rules", "sentinel", "[" + repeated(25_000, `{"resource":"r%d","count":1},`) + "]", tooMuch},
		{"routes times consumers", "kong", "routes:\n" + repeated(4000, "- {name: r%[1]d, paths: [/%[1]d], "+kongPlugin+"}\n") +
			"consumers:\n" + repeated(4000, "- {username: u%d, "+kongPlugin+"}\n"), tooMuch},
		{"many headers", "kong", "routes: [{" + kongPlugin + ", headers: {" + repeated(50_000, "h%d: v,") + "}}]", tooMuch},
		{"many paths", "spring", "spring.cloud.gateway.routes: [{predicates: ['Path=" + repeated(100_000, "/%d,") + "']}]", tooMuch},
	}
}

// Allocation stands in for time, which a busy machine would stretch.
func TestCostlyFilesAreRefused(t *testing.T) {
	for _, c := range oneForEachBound() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := planimport.Text(planimport.Request{From: c.from, Text: c.text})
		runtime.ReadMemStats(&after)
		if assert.ErrorContains(t, err, c.failure, c.name) {
			assert.NotZero(t, fault.KindOf(err), c.name)
		}
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(400*mebibyte), c.name)
	}
}

func BenchmarkCostlyFiles(b *testing.B) {
	for _, c := range append(oneForEachBound(), dearestFound()...) {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := planimport.Text(planimport.Request{From: c.from, Text: c.text})
				require.ErrorContains(b, err, c.failure)
			}
		})
	}
}

// Whatever the text, an import ends in a plan that apply takes, or in an error for the caller.
func FuzzText(f *testing.F) {
	for from, text := range samples {
		f.Add(from, text)
	}
	f.Fuzz(func(t *testing.T, from, text string) {
		if result, err := planimport.Text(planimport.Request{From: from, Text: text}); err != nil {
			require.NotZero(t, fault.KindOf(err), err)
		} else {
			trialOf(t, result)
		}
	})
}
