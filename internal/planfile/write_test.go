package planfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

func TestYAMLReadsAsAPersonWouldWriteIt(t *testing.T) {
	documents, err := planfile.Read(write(t, "p.yaml", `{name: p, deny: [{user: [007, no, bob]}, {user: [a, b, c, d, e, f, g]}],
  rules: [{name: r, limit: 1e12, period: 1s}]}`))
	require.NoError(t, err)
	text, err := planfile.YAML.Encode(documents[0].Plan)
	require.NoError(t, err)
	assert.Equal(t, `name: p
deny:
  - user: ["007", "no", bob]
  - user:
      - a
      - b
      - c
      - d
      - e
      - f
      - g
rules:
  - name: r
    limit: 1000000000000
    period: 1s
`, string(text))
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	dir := t.TempDir()
	label := rapid.SampledFrom([]string{"<<", "null", "~", "007", "no", "1e3", "a: b", "a,b", "#a", "*a", "!a", "{id}", "---", "2027-06-01", "="})
	value := rapid.OneOf(label, rapid.StringN(1, 40, -1))
	rapid.Check(t, func(t *rapid.T) {
		match := plan.Match{
			User:  []wire.Identifier{wire.Identifier(value.Draw(t, "user"))},
			Attrs: map[string][]wire.Text{label.Draw(t, "attr"): {wire.Text(value.Draw(t, "value"))}},
		}
		rule := plan.RuleSpec{Name: "r", Match: &match, Limit: new(wire.Count(1)), Period: "1s", Message: value.Draw(t, "message")}
		plans := []planfile.Plan{
			{Name: "007", Spec: plan.Spec{Rules: []plan.RuleSpec{rule}}},
			{Name: "null", Spec: plan.Spec{Rules: []plan.RuleSpec{}}},
		}
		for _, format := range []planfile.Format{planfile.YAML, planfile.JSON} {
			text, err := format.EncodeAll(plans)
			require.NoError(t, err)
			path := filepath.Join(dir, "plans."+string(format))
			require.NoError(t, os.WriteFile(path, text, 0o600))
			documents, err := planfile.Read(path)
			require.NoError(t, err, string(text))
			require.Len(t, documents, 2)
			assert.Equal(t, plans, []planfile.Plan{documents[0].Plan, documents[1].Plan})
		}
	})
}
