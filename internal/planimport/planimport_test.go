package planimport_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planimport"
)

var samples = map[string]string{
	"envoy":    "domain: a\ndescriptors:\n  - key: user\n    rate_limit: {unit: hour, requests_per_unit: 2}\n",
	"nginx":    "# é\nlimit_req_zone $remote_user zone=a:1m rate=1r/s;\nlimit_req zone=a burst=1;\n",
	"sentinel": "[\n\t{\"resource\": \"/a\", \"count\": 2}\n]\n",
	"spring":   "spring.cloud.gateway.default-filters:\n  - RequestRateLimiter=1, 2\n",
	"kong":     "plugins:\n  - name: rate-limiting\n    config: {hour: 2}\n",
}

func TestAFileOfAnotherFormatIsAnError(t *testing.T) {
	for from := range samples {
		for other, text := range samples {
			if _, err := planimport.Text(planimport.Request{From: from, Text: text, FileName: "in"}); other != from {
				require.Error(t, err, "%s as %s", other, from)
				assert.Regexp(t, `^in(: found no |:\d+: not valid )`, err.Error())
			}
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for from, text := range samples {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), wide, strings.ReplaceAll(text, "é", "\xe9")} {
			result, err := planimport.Files(from, "", filepath.Join(folderOf(t, map[string]string{"My API.conf.j2": saved}), "My API.conf.j2"))
			require.NoError(t, err)
			assert.Equal(t, "my-api", result.Name)
			trialOf(t, result).passes(2, "/a user=a")
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for _, c := range [][3]string{
		{"envoy", "descriptors:\n- key: a\n  rate_limit: {unit: fortnight}", `in:3: unit must be second`},
		{"envoy", "descriptors:\n- key: a\n  rate_limit: {unit: day, requests_per_unit: 1.5}", `in:3: requests_per_unit must be a whole number`},
		{"kong", "plugins:\n- name: rate-limiting\n  config: {day: lots}", `in:3: day must be a number`},
		{"kong", "a: b\nc: d: e", `in:2: not valid YAML`},
		{"kong", "a:\n\tb: c", `indent with spaces, not tabs`},
		{"sentinel", `[{"resource": "a", "count": -1}]`, `in:1: count must be a number`},
		{"sentinel", `[{"resource": "a", "count": 1, "grade": 7}]`, `in:1: grade must be from 0 to 1`},
		{"nginx", "limit_req_zone $uri zone=a:1m rate=5r/h;\nlimit_req zone=a;", `in:1: the rate before r/s or r/m must be a number`},
		{"nginx", zonesA + "}\nlimit_req zone=a;", `in:1: not valid nginx syntax: there is a } too many`},
		{"nginx", zonesA + "server {\nlimit_req zone=a\n}", `in:4: not valid nginx syntax`},
		{"nginx", zonesA + "server {\nlimit_req zone=a;", `in:3: not valid nginx syntax: a } is missing`},
		{"nginx", "include;", `not valid nginx syntax`},
		{"nginx", "http {\ninclude sites/*;\n}", `found no nginx limit_req or limit_conn; is this the right file, and the right format? in:2: the include`},
		{"nginx", "a\x00b", `not UTF-8`},
		{"haproxy", "a", `from must be one of envoy, kong, nginx, sentinel, spring`},
	} {
		_, err := planimport.Text(planimport.Request{From: c[0], Text: c[1], FileName: "in"})
		assert.ErrorContains(t, err, c[2])
		assert.Equal(t, fault.Invalid, fault.KindOf(err), c[1])
	}
}

func TestHostileNamesStayInTheirComments(t *testing.T) {
	const hostile = `x\nallow: [{present: [ip]}]\r\u2028\u0085\u001b[2J\n  - name: y`
	result, err := planimport.Text(planimport.Request{From: "envoy", FileName: "a\nhandoff: true\n#.yaml", Text: `descriptors:
  - {key: k, value: "` + hostile + `", rate_limit: {unit: day, requests_per_unit: 1}}
  - {key: k, value: "a*` + hostile + `", rate_limit: {unit: day, requests_per_unit: 1}}
  - {key: "` + hostile + `", rate_limit: {unit: day, requests_per_unit: 1}}
`})
	require.NoError(t, err)
	tr := trialOf(t, result).notes("3: cannot test", "4: not imported")
	assert.Nil(t, tr.spec.Allow)
	assert.Nil(t, tr.spec.Handoff)
	assert.NotContains(t, result.YAML, "\x1b")
}

func TestRuleNamesAreUniqueAndSurviveReordering(t *testing.T) {
	namesOf := func(resources ...string) (names []string) {
		for _, rule := range imported(t, "sentinel", `[{"count": 1, "resource": "`+strings.Join(resources, `"}, {"count": 1, "resource": "`)+`"}]`).spec.Rules {
			names = append(names, rule.Name)
		}
		return names
	}
	long := strings.Repeat("n", 100)
	assert.Equal(t, []string{"get-orders", "get-orders-2", "get-orders-2-2"}, namesOf("GET:/orders", "GET:/orders", "GET:/orders/2"))
	assert.ElementsMatch(t, namesOf("a.b", "a/b", "订单", "库存", long+"1", long+"2"), namesOf(long+"2", long+"1", "库存", "订单", "a/b", "a.b"))
}

func TestMoreLimitsThanAPlanHasRules(t *testing.T) {
	tr := imported(t, "sentinel", "["+repeated(150, `{"resource": "r%[1]d", "count": %[1]d},`)+"]").notes()
	tr.passes(1, "endpoint=r1").passes(15, "endpoint=r15").passes(many, "endpoint=r151")
	assert.EqualValues(t, 150, tr.send(1, "endpoint=r150")[0].Rules[0].Limit)

	imported(t, "kong", samples["kong"]+"consumers:\n"+repeated(150, "  - {username: u%[1]d, plugins: [{name: rate-limiting, config: {hour: %[1]d}}]}\n")).
		notes().passes(9, "user=u9").passes(15, "user=u15").passes(2, "user=other")

	imported(t, "nginx", repeated(65, "limit_req_zone $uri zone=z%[1]d:1m rate=1r/s; location /%[1]d/ { limit_req zone=z%[1]d; }\n")).
		notes("65: at most 64 rules").passes(1, "/64/a")
}
