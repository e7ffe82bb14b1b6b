package docstest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

var kindField = regexp.MustCompile(`(?m)^(- )?kind: (plan|owner|channel|alert)$`)

// validatorOf holds each document of a YAML or JSON text against the schema that a server gives, as an editor would.
func validatorOf(t *testing.T, team *apitest.Team) func(text string) error {
	served, err := jsonschema.UnmarshalJSON(strings.NewReader(team.API.As(t, "").Get("/schema.json").Is(200).Body))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", served))
	schema := compiler.MustCompile("schema.json")
	return func(text string) (problems error) {
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var document any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return problems
			} else if err != nil {
				return err
			}
			asJSON, err := json.Marshal(document)
			require.NoError(t, err)
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
			problems = errors.Join(problems, err, schema.Validate(value))
		}
	}
}

func TestPrintedFilesFitTheSchema(t *testing.T) {
	validate, count := validatorOf(t, apitest.Start(t).SignUp(t)), 0
	for _, path := range pages(t) {
		for _, block := range yamlBlock.FindAllStringSubmatch(readPage(t, path), -1) {
			if topLevelField.MatchString(block[1]) || kindField.MatchString(block[1]) {
				assert.NoError(t, validate(block[1]), "%s:\n%s", path, block[1])
				count++
			}
		}
	}
	assert.GreaterOrEqual(t, count, 10, "the search for files misses some")
}

func TestTheGuidesExampleAndTheStarterPlansExportAsValidFiles(t *testing.T) {
	team, source, exported := apitest.Start(t).SignUp(t), t.TempDir(), t.TempDir()
	for _, starter := range team.Get("/v1/starter-plans").At("items").Array() {
		team.PutPlan(starter.Get("name").String(), starter.Get("plan").Raw)
	}
	example := yamlBlock.FindStringSubmatch(readPage(t, "docs/guides/plans-as-code.md"))[1]
	require.NoError(t, os.WriteFile(filepath.Join(source, "all.yaml"), []byte(example), 0o600))
	files, err := planfile.ReadAll(source)
	require.NoError(t, err)
	client, err := plansync.NewClient(team.API.URL, team.Token)
	require.NoError(t, err)
	options := plansync.Options{Getenv: func(string) string { return "https://hooks.invalid/" }, Now: time.Now()}
	require.NoError(t, client.ApplyAll(t.Context(), files, options, io.Discard))

	var paths strings.Builder
	require.NoError(t, client.ExportAll(t.Context(), exported, false, &paths))
	written := regexp.MustCompile(`(?m)^.*\.yaml$`).FindAllString(paths.String(), -1)
	require.GreaterOrEqual(t, len(written), 8)
	validate := validatorOf(t, team)
	for _, path := range written {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(string(text), "# yaml-language-server: $schema="+team.API.URL+"/schema.json\n"), path)
		assert.NoError(t, validate(string(text)), path)
	}
}

func TestTheSchemaFindsMistakes(t *testing.T) {
	validate := validatorOf(t, apitest.Start(t).SignUp(t))
	for text, want := range map[string]string{
		"{name: p, rules: [{name: r, limt: 1}]}":           "limt",
		"{name: p, rules: [{name: r, algorithm: bucket}]}": "token_bucket",
		"{rules: []}":                             "missing property 'name'",
		"{name: p, suspended: true}":              "suspended",
		"[{kind: owner, name: o, suspend: true}]": "suspend",
		"{kind: alert, name: a, treshold: 0.1}":   "treshold",
		"{kind: channel, name: c, type: irc}":     "pagerduty",
		"{kind: key, name: k}":                    "channel",
	} {
		assert.ErrorContains(t, validate(text), want)
	}
}
