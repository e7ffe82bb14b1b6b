package plansync_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const free = `name: free
deny:
  - user: ["007"]
rules:
  - name: per-user
    by: [user]
    limit: 10
    period: 1s
`

func signUp(t *testing.T) *apitest.Team { return apitest.Start(t, apitest.Embedded).SignUp(t) }

func clientWith(t *testing.T, team *apitest.Team, access string) *plansync.Client {
	t.Helper()
	token := team.Post("/v1/tokens", `{"name": "ci", "access": "`+access+`"}`).Is(http.StatusCreated).Text("secret")
	client, err := plansync.NewClient(team.API.URL+"/", token+"\r\n")
	require.NoError(t, err)
	return client
}

func read(t *testing.T, name, text string) []*planfile.Document {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	documents, err := planfile.Read(path)
	require.NoError(t, err)
	return documents
}

func apply(t *testing.T, client *plansync.Client, documents []*planfile.Document) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, client.Apply(t.Context(), documents, &out))
	return out.String()
}

func dryRun(t *testing.T, client *plansync.Client, documents []*planfile.Document) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, client.ApplyPlans(t.Context(), &planfile.Files{Plans: documents}, plansync.Options{Check: true}, &out))
	return out.String()
}

func export(t *testing.T, client *plansync.Client, format planfile.Format, names ...string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, client.Export(t.Context(), names, format, &out))
	return out.String()
}

func TestApplyCreatesUpdatesAndLeavesAlone(t *testing.T) {
	team := signUp(t)
	client := clientWith(t, team, "write")
	assert.Equal(t, "free: created (version 1)\n", apply(t, client, read(t, "p.yaml", free)))
	assert.Equal(t, "free: unchanged (version 1)\n", apply(t, client, read(t, "p.yaml", "# a comment\n"+free)))
	assert.Equal(t, "free: updated (version 2)\n", apply(t, client, read(t, "p.yaml", free+"    burst: 20\n")))

	saved := team.Get("/v1/plans/free").Has(`{"version": 2, "author": "token:ci", "rules.0.burst": 20, "deny.0.user": ["007"]}`)
	assert.Equal(t, "free: unchanged (version 2)\n", apply(t, client, read(t, "p.json", saved.Body)))
}

func TestApplyPrintsWarningsWithTheirLines(t *testing.T) {
	output := apply(t, clientWith(t, signUp(t), "write"), read(t, "p.yaml", "name: p\ndeny:\n  - user: [bot-*]"))
	assert.Regexp(t, `^p: created \(version 1\)\n  warning: .*p.yaml:3: "bot-\*" is compared exactly`, output)
}

func TestDryRunPrintsTheDifferenceAndSavesNothing(t *testing.T) {
	team := signUp(t)
	apply(t, clientWith(t, team, "write"), read(t, "p.yaml", free+"---\n{name: same, rules: []}"))

	edited := strings.Replace(free, "limit: 10", "limit: 20", 1) + "---\n{name: same, rules: []}\n---\n{name: new, rules: []}"
	assert.Equal(t, `free: would be updated
--- free (version 1)
+++ free (file)
@@ -4,5 +4,5 @@
 rules:
   - name: per-user
     by: [user]
-    limit: 10
+    limit: 20
     period: 1s
same: unchanged (version 1)
new: would be created
--- new (none)
+++ new (file)
@@ -0,0 +1,2 @@
+name: new
+rules: []
`, dryRun(t, clientWith(t, team, "read"), read(t, "p.yaml", edited)))
	team.Get("/v1/plans").Has(`{"items.#.version": [1, 1]}`)
}

const priced = `name: priced
rules:
  - name: spend
    algorithm: calendar
    limit: 0
    period: month
    price:
      - match:
          attrs:
            model: [large]
        per:
          input: 3
          output: 15
      - per:
          cost: 0
    credits: true
    overage: 0
`

func TestPricesCreditsAndOverageSurviveExportDiffAndApply(t *testing.T) {
	client := clientWith(t, signUp(t), "write")
	apply(t, client, read(t, "p.yaml", priced))
	// Weights are a map, whose order must not show as a change.
	for range 20 {
		assert.Equal(t, priced, export(t, client, planfile.YAML))
		assert.Equal(t, "priced: unchanged (version 1)\n", apply(t, client, read(t, "p.json", export(t, client, planfile.JSON))))
	}

	edited := strings.NewReplacer("output: 15", "output: 12", "credits: true", "credits: false", "overage: 0", "overage: 500").Replace(priced)
	diff := dryRun(t, client, read(t, "p.yaml", edited))
	assert.Contains(t, diff, "-          output: 15\n+          output: 12\n")
	assert.Contains(t, diff, "-    credits: true\n-    overage: 0\n+    credits: false\n+    overage: 500\n")
	assert.Equal(t, "priced: updated (version 2)\n", apply(t, client, read(t, "p.yaml", edited)))
	assert.Equal(t, edited, export(t, client, planfile.YAML))
}

func TestABadPriceIsNamedByItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.yaml")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(priced, "output: 15", "output: 1.5", 1)), 0o600))
	_, err := planfile.Read(path)
	assert.ErrorContains(t, err, "p.yaml:13:")
}

func TestExportThenApplyChangesNothing(t *testing.T) {
	team := signUp(t)
	team.PutPlan("007", `{"allow": [], "deny": [{"user": [42, "no", "🚦"], "attrs": {"1e3": [1.10, true]}}]}`)
	team.PutPlan("full", `{"rules": [
		{"name": "a", "match": {"endpoint": ["/a/{id}"]}, "count": {}, "limit": 1e12, "period": "60s", "max_wait": "90s", "borrow": false,
		 "message": "two\nlines ", "adaptive": {"max_cpu": 0.85},
		 "overrides": [{"match": {"ip": ["::1"]}, "limit": 0, "expires_at": "2027-06-01T08:00:00.5+08:00"}]}]}`)
	client := clientWith(t, team, "write")
	const unchanged = "007: unchanged (version 1)\nfull: unchanged (version 1)\n"

	for _, format := range []planfile.Format{planfile.YAML, planfile.JSON} {
		assert.Equal(t, unchanged, apply(t, client, read(t, "all."+string(format), export(t, client, format))))

		var paths strings.Builder
		dir := filepath.Join(t.TempDir(), "plans")
		require.NoError(t, client.ExportFiles(t.Context(), nil, format, dir, &paths))
		assert.Contains(t, paths.String(), filepath.Join(dir, "full."+string(format)))
		documents, err := planfile.Read(strings.Split(strings.TrimSpace(paths.String()), "\n")...)
		require.NoError(t, err)
		assert.Equal(t, unchanged, apply(t, client, documents))
	}
}

func TestExportByName(t *testing.T) {
	team := signUp(t)
	client := clientWith(t, team, "write")
	assert.JSONEq(t, "[]", export(t, client, planfile.JSON))
	apply(t, client, read(t, "p.yaml", free+"---\n{name: empty, rules: []}"))

	assert.Equal(t, free, export(t, client, planfile.YAML, "free"))
	assert.Equal(t, "name: empty\nrules: []\n---\n"+free, export(t, client, planfile.YAML, "free", "empty", "free"))
	assert.JSONEq(t, `{"name": "empty", "rules": []}`, export(t, client, planfile.JSON, "empty"))
	assert.ErrorContains(t, client.Export(t.Context(), []string{"gone"}, planfile.YAML, io.Discard), `reading plan "gone"`)
	assert.ErrorContains(t, client.Export(t.Context(), []string{"../keys"}, planfile.YAML, io.Discard), "name must be")
}

func TestExportReadsEveryPage(t *testing.T) {
	team := signUp(t)
	count := 0
	for ; team.Get("/v1/plans").Text("next_cursor") == ""; count++ {
		team.PutPlan(fmt.Sprint("plan-", count), `{"rules": []}`)
	}
	assert.Equal(t, count, strings.Count(export(t, clientWith(t, team, "read"), planfile.YAML), "name: plan-"))
}

// hook runs whenever Apply reports on a plan, which is between its reads and its next write.
type hook func()

func (h hook) Write(line []byte) (int, error) {
	h()
	return len(line), nil
}

func TestApplyDoesNotOverwriteAConcurrentEdit(t *testing.T) {
	team := signUp(t)
	client := clientWith(t, team, "write")
	documents := read(t, "p.yaml", "{name: first, rules: []}\n---\n"+free)
	// The first round races with the plan's creation, and the second with an edit.
	for _, user := range []string{"a", "b"} {
		err := client.Apply(t.Context(), documents, hook(func() { team.PutPlan("free", `{"deny": [{"user": ["`+user+`"]}]}`) }))
		assert.ErrorContains(t, err, `p.yaml:3: saving plan "free": it changed on the server just now`)
		team.Get("/v1/plans/free").Has(`{"deny.0.user": ["` + user + `"]}`)
	}
}

func TestApplyReportsARefusedToken(t *testing.T) {
	team := signUp(t)
	documents := read(t, "p.yaml", free)
	assert.ErrorContains(t, clientWith(t, team, "read").Apply(t.Context(), documents, io.Discard), "403 Forbidden")

	stranger, err := plansync.NewClient(team.API.URL, "hgm_unknown")
	require.NoError(t, err)
	err = stranger.Apply(t.Context(), documents, io.Discard)
	require.ErrorContains(t, err, "401 Unauthorized")
	assert.NotContains(t, err.Error(), "hgm_unknown")
	team.Get("/v1/plans").Has(`{"items": []}`)
}
