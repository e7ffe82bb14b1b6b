// Package docstest_test holds the plans printed in the README and the docs against a real server,
// and checks the links between the pages.
package docstest_test

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const root = "../.."

var (
	yamlBlock     = regexp.MustCompile("(?ms)^```ya?ml\n(.*?)^```")
	topLevelField = regexp.MustCompile(`(?m)^(rules|allow|deny):`)
)

func TestMain(m *testing.M) { testserver.Main(m) }

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return string(text)
}

// applyYAML applies a page's YAML plans as `headgate plan apply` does, and counts them.
func applyYAML(t *testing.T, team *apitest.Team, page string) (count int) {
	t.Helper()
	client, err := plansync.NewClient(team.API.URL, team.Token)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "block.yaml")
	for _, block := range yamlBlock.FindAllStringSubmatch(page, -1) {
		if !topLevelField.MatchString(block[1]) {
			continue
		}
		require.NoError(t, os.WriteFile(path, []byte(block[1]), 0o600))
		documents, err := planfile.Read(path)
		require.NoError(t, err, block[1])
		require.NoError(t, client.Apply(t.Context(), documents, io.Discard), block[1])
		count += len(documents)
	}
	return count
}

// jsonPlans finds plans wherever they stand, inside a curl command or another body too. Answers have
// rules as well, but theirs say what remains.
func jsonPlans(page string) (plans []gjson.Result) {
	for i, char := range page {
		var value json.RawMessage
		if char != '{' || json.NewDecoder(strings.NewReader(page[i:])).Decode(&value) != nil {
			continue
		}
		object := gjson.ParseBytes(value)
		if rule := object.Get("rules.0"); rule.IsObject() && !rule.Get("remaining").Exists() {
			plans = append(plans, object)
		}
	}
	return plans
}

func TestEveryPrintedPlanApplies(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1)) // a plan with a hand-off is refused without one
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	team := apitest.Start(t, apitest.Setting(func(s *node.Settings) { s.KafkaBrokers = broker.ListenAddrs() })).SignUp(t)
	count := 0
	for _, path := range pages(t) {
		page := readPage(t, path)
		count += applyYAML(t, team, page)
		for _, plan := range jsonPlans(page) {
			answer := team.Put("/v1/plans/"+cmp.Or(plan.Get("name").String(), "printed"), plan.Raw)
			assert.Less(t, answer.Status, http.StatusBadRequest, "%s: %s", path, answer)
			count++
		}
	}
	assert.GreaterOrEqual(t, count, 16, "the search for plans misses some")
}

// pages lists the Markdown files, by their paths from the root of the repository.
func pages(t *testing.T) []string {
	t.Helper()
	var paths []string
	for _, pattern := range []string{"*.md", "*/README.md", "docs/*.md", "docs/*/*.md"} {
		found, err := fs.Glob(os.DirFS(root), pattern)
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	return paths
}

func TestFindsPlansButNotAnswers(t *testing.T) {
	const plan = `{"rules": [{"name": "r", "limit": 1}]}`
	found := jsonPlans(`curl /v1/plans/{name} -d '{"plan": ` + plan + `}' gives {"rules": [{"name": "r", "remaining": 0}]}`)
	require.Len(t, found, 1)
	assert.JSONEq(t, plan, found[0].Raw)
}
