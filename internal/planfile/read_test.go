package planfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

const shop = `{"name": "shop", "deny": [{"user": ["007", "abuser"]}], "rules": [
	{"name": "per-user", "by": ["user"], "limit": 10, "period": "1s", "message": "Trop de requêtes 🚦",
	 "overrides": [{"match": {"user": ["42"]}, "limit": 100, "expires_at": "2027-06-01T00:00:00Z"}]},
	{"name": "monthly", "algorithm": "calendar", "limit": 1000000, "period": "month"}]}`

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// readAsJSON gives the file's only plan as the API would see it.
func readAsJSON(t *testing.T, name, text string) string {
	t.Helper()
	documents, err := planfile.Read(write(t, name, text))
	require.NoError(t, err)
	require.Len(t, documents, 1)
	body, err := wire.Encode(documents[0].Plan)
	require.NoError(t, err)
	return string(body)
}

func TestReadsFilesHoweverTheyWereSaved(t *testing.T) {
	for _, name := range []string{"shop.yaml", "shop.json"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		windows := strings.ReplaceAll(string(data), "\n", "\r\n")
		powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		for form, text := range map[string]string{"plain": string(data), "BOM and CRLF": "\ufeff" + windows, "UTF-16": powerShell} {
			assert.JSONEq(t, shop, readAsJSON(t, name, text), "%s, %s", name, form)
		}
	}
}

func TestUnquotedTextKeepsItsSpelling(t *testing.T) {
	for _, text := range []string{"42", "007", "1e3", "0x1F", "1.10", "no", "true", "1_000", "2027-06-01", "12345678901234567890123"} {
		file := "name: p\ndeny: [{user: [X], attrs: {X: [X]}}]\nrules: []"
		want := `{"name": "p", "deny": [{"user": ["X"], "attrs": {"X": ["X"]}}], "rules": []}`
		assert.JSONEq(t, strings.ReplaceAll(want, "X", text), readAsJSON(t, "p.yaml", strings.ReplaceAll(file, "X", text)))
	}
	assert.JSONEq(t, `{"name": "007", "rules": [{"name": "1e3", "limit": 1, "period": "1s", "match": {"attrs": {"null": ["x"]}}}]}`,
		readAsJSON(t, "p.yaml", "name: 007\nrules: [{name: 1e3, limit: 1, period: 1s, match: {attrs: {null: [x]}}}]"))
}

func TestReadsTypedValues(t *testing.T) {
	assert.JSONEq(t, `{"name": "p", "rules": [{"name": "r", "limit": 10, "burst": 1000, "period": "1s", "borrow": true,
		"adaptive": {"max_cpu": 0.8}, "overrides": [
			{"match": {"user": ["a"]}, "limit": 1, "expires_at": "2027-06-01T00:00:00Z"},
			{"match": {"user": ["b"]}, "limit": 1, "expires_at": "2027-06-01T08:30:00+08:00"}]}]}`,
		readAsJSON(t, "p.yaml", `
name: p
rules:
  - name: r
    limit: 010
    burst: 1e3
    period: 1s
    borrow: yes
    adaptive: {max_cpu: .8}
    overrides:
      - {match: {user: [a]}, limit: 1, expires_at: 2027-06-01}
      - {match: {user: [b]}, limit: 1, expires_at: 2027-06-01 08:30:00+08:00}
`))
}

func TestFillsInAnchorsAndMergeKeys(t *testing.T) {
	assert.JSONEq(t, `{"name": "p", "allow": [{"user": ["007"]}], "rules": [
		{"name": "a", "limit": 5, "period": "1s"},
		{"name": "b", "limit": 5, "period": "1m", "match": {"user": ["007"]}}]}`,
		readAsJSON(t, "p.yaml", `
name: p
allow: [{user: &staff [007]}]
rules:
  - &base {name: a, limit: 5, period: 1s}
  - name: b
    period: 1m
    <<: *base
    match: {user: *staff}
`))
}

func TestIgnoresReadOnlyFields(t *testing.T) {
	assert.JSONEq(t, `{"name": "p", "rules": []}`, readAsJSON(t, "p.json",
		`{"name": "p", "version": 3, "updated_at": "2027-01-01T00:00:00Z", "author": "a@example.com", "rules": []}`))
}

func TestErrorsNameFileLineAndField(t *testing.T) {
	const head = "name: p\nrules:\n  - name: r\n    period: 1s\n"
	for _, c := range []struct{ name, text, want string }{
		{"p.yaml", head + "    limit: ten", `p.yaml:5: rule "r": rules[0].limit must be a whole number`},
		{"p.yaml", head + "    limit: 1.000", `p.yaml:5: 1.000 could have a decimal point or mean 1000`},
		{"p.yaml", head + "    limit: -1", `p.yaml:5: rule "r": limit must be from 0`},
		{"p.yaml", head + "    limit: [1]", `p.yaml:5: rule "r": rules[0].limit must be a whole number`},
		{"p.yaml", head, `p.yaml:3: rule "r": limit is required`},
		{"p.yaml", head + "    limit: 1\n    mtach:\n      user: [a]", `p.yaml:6: rule "r": unknown field "rules[0].mtach"`},
		{"p.yaml", head + "    limit: 1\n    by: user", `p.yaml:6: rule "r": rules[0].by must be a list`},
		{"p.yaml", head + "    limit: 1\n    max_wait: 500", `p.yaml:6: rule "r": rules[0].max_wait must be a duration`},
		{"p.yaml", head + "    limit: 1\n    limit: 2", `mapping key "limit" already defined at line 5`},
		{"p.yaml", "name: p\ndeny:\n  - ip:\n    - 10.0.0.1\n    - nowhere", `p.yaml:5: deny[0]: ip[1]: "nowhere" is not an address`},
		{"p.yaml", "name: p\ndeny:\n  - method: [GET]\n    user:\n    # - a", "p.yaml:4: user has no value"},
		{"p.yaml", "name: p\ndeny:\n  - user:\n    - !admin x", "p.yaml:4: !admin is a YAML tag"},
		{"p.yaml", "name: p\nrules:\n  - &r {name: a, limit: 1, period: 1s, burst: 2}\n  - {<<: *r, name: b, algorithm: sliding_log}",
			`p.yaml:3: rule "b": burst is not used by sliding_log`},
		{"p.yaml", "name: p\nrules:\n  - &r {<<: *r}", "p.yaml:3: anchor 'r' value contains itself"},
		{"p.yaml", "name: a\nrules: []\n---\nrules: []", "p.yaml:4: name is required"},
		{"p.yaml", "rules: []\nname: ../Free", `p.yaml:2: name must be 1 to 64 lower-case letters, digits, - or _, not "../Free"`},
		{"p.yaml", "name: p\nrules:\n\t- name: r", "p.yaml: not valid YAML: line 3"},
		{"p.yaml", "just text", "p.yaml:1: a plan must be an object"},
		{"p.yaml", "# nothing\n---\n", "p.yaml: the file holds no plan"},
		{"p.yaml", "name: caf\xe9", "p.yaml: the file is not UTF-8 text"},
		{"p.json", "{\"name\": \"p\",\r\n\"rules\": [\r\n{\"name\": \"r\", \"period\": \"1s\",\r\n\"limit\": \"1\"}]}",
			`p.json:4: rule "r": rules[0].limit must be a whole number`},
		{"p.json", "{\"name\": \"p\",\n\"rules\": [],\n}", "p.json: not valid JSON: line 2"},
		{"p.json", "{\"name\": \"p\",\n\"name\": \"q\"}", "p.json: not valid JSON: line 2: duplicate"},
		{"p.json", "{\"name\": \"p\",\n\"rules\": [", "p.json: not valid JSON: line 2: unexpected EOF"},
	} {
		_, err := planfile.Read(write(t, c.name, c.text))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestReportsEveryBadFile(t *testing.T) {
	first, second := write(t, "a.yaml", "name: p\nrules: []"), write(t, "b.yaml", "rules: []\nname: p")
	documents, err := planfile.Read(first, second, filepath.Join(t.TempDir(), "missing.yaml"))
	assert.Empty(t, documents)
	assert.ErrorContains(t, err, second+`:2: plan "p" is also defined at `+first+":1")
	assert.ErrorContains(t, err, "missing.yaml")
}

func TestRefusesAliasesThatOutgrowAPlan(t *testing.T) {
	many := func(item string) string { return strings.Repeat(", "+item, 2000) }
	_, err := planfile.Read(write(t, "p.yaml",
		"name: p\nrules: [&r {name: r, except: [&m {user: [x"+many("x")+"]}"+many("*m")+"]}"+many("*r")+"]"))
	assert.ErrorContains(t, err, "p.yaml:1: the plan is larger than 4 MiB")
}

func TestSchedulesAreReadQuotedOrNotAndWrittenBack(t *testing.T) {
	const want = `{"name": "p", "rules": [], "deny": [
		{"time": {"from": "2027-06-01T10:00:00+02:00", "until": "2027-06-02T00:00:00Z"}},
		{"time": {"from": "2027-06-01T10:00:00+02:00", "until": "2027-06-02T00:00:00Z"}},
		{"time": {"days": ["Mon", "sat"], "hours": "9:00-18:00", "timezone": "Europe/Berlin"}},
		{"time": {"hours": "22:00 – 06:00"}}]}`
	path := write(t, "p.yaml", `
name: p
rules: []
deny:
  - time: {from: 2027-06-01T10:00:00+02:00, until: 2027-06-02}
  - time: {from: "2027-06-01 10:00:00+02:00", until: '2027-06-02T00:00:00Z'}
  - time: {days: [Mon, sat], hours: 9:00-18:00, timezone: Europe/Berlin}
  - time:
      hours: 22:00 – 06:00
`)
	documents, err := planfile.Read(path)
	require.NoError(t, err)
	written, err := planfile.YAML.Encode(documents[0].Plan)
	require.NoError(t, err)
	assert.JSONEq(t, want, readAsJSON(t, "again.yaml", string(written)))
}
