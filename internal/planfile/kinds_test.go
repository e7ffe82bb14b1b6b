package planfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planfile"
)

func TestErrorsOfTheOtherKindsNameTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nkind: key":                                        `f.yaml:2: kind must be plan, owner, channel or alert, not "key"`,
		"kind: owner\nname: a\nsuspend: true":                       `f.yaml:3: unknown field "suspend"`,
		"kind: owner\nname: a\nanchor_day: 32":                      "f.yaml:3: anchor_day must be from 1 to 31",
		"kind: owner\nname: a\nmeta: &m [*m]":                       "nested at most",
		"- {kind: owner, name: a}\n- {kind: Owner, name: ' a'}":     `f.yaml:2: owner "a" is also defined at`,
		"kind: alert\nname: a\nthreshold: 5":                        "f.yaml:3: threshold must be a share",
		"kind: alert\nname: a\nmuted_until: 2030-01-01":             `f.yaml:3: unknown field "muted_until"`,
		"kind: alert\nname: a\nchannels:\n# - ops":                  "f.yaml:3: channels has no value",
		"kind: channel\nname: a\ntype: slack":                       "url is required",
		"kind: channel\nname: a\ntype: slack\nurl: $URL":            "f.yaml:4: url: write a variable as ${NAME}",
		"kind: channel\nname: a\ntype: slack\nurl: ${A:-hunter2}":   "f.yaml:4: url: write a variable as ${NAME}",
		"kind: channel\nname: a\ntype: email\nrouting_key: hunter2": "f.yaml:4: this type of channel takes to",
		" \n": "f.yaml: the file is empty",
		"[]":  "the files have nothing to apply",
	} {
		_, err := planfile.ReadAll(write(t, "f.yaml", text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := planfile.Read(write(t, "f.yaml", "{kind: owner, name: a}"))
	assert.ErrorContains(t, err, "this command takes only plans")
}

func TestAFolderIsReadThroughLinksButNotItsHiddenFiles(t *testing.T) {
	dir := filepath.Dir(write(t, "a.YML", "{name: a, rules: []}"))
	require.NoError(t, os.Symlink(filepath.Dir(write(t, "b.json", `{"$schema": "x", "kind": "plan", "name": "b", "rules": []}`)), filepath.Join(dir, "linked")))
	require.NoError(t, os.Symlink(filepath.Dir(write(t, "ci.yaml", "on: push")), filepath.Join(dir, ".github")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("Our limits"), 0o600))
	files, err := planfile.ReadAll(dir)
	require.NoError(t, err)
	assert.Equal(t, 2, files.Count(planfile.KindPlan))

	require.NoError(t, os.Symlink(".", filepath.Join(dir, "loop")))
	_, err = planfile.ReadAll(dir)
	assert.ErrorContains(t, err, "loop: the link leads back")
}
