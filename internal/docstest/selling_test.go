package docstest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

var (
	// step is a block of commands, and the output that the page prints under it.
	step        = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	statementID = regexp.MustCompile(`stm_[0-9a-f]+`)
)

// shell runs blocks one by one, and keeps their variables in a file.
type shell struct {
	t         *testing.T
	variables string
}

func newShell(t *testing.T) shell {
	variables := filepath.Join(t.TempDir(), "variables")
	require.NoError(t, os.WriteFile(variables, nil, 0o600))
	return shell{t, variables}
}

func (s shell) run(commands string) string {
	script := ". \"$0\"\n" + commands + "export -p > \"$0\""
	output, err := exec.CommandContext(s.t.Context(), "sh", "-aec", script, s.variables).CombinedOutput()
	require.NoError(s.t, err, "%s\n%s", commands, output)
	return statementID.ReplaceAllString(strings.TrimSpace(string(output)), "stm_…")
}

func TestSellingAnAPIEndsInAnInvoiceLine(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil && testing.Short() {
		t.Skip("needs jq, which make test installs")
	}
	steps := step.FindAllStringSubmatch(readPage(t, "docs/guides/selling-an-api.md"), -1)
	require.Len(t, steps, 9)
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		sh := newShell(t)
		for _, each := range steps {
			commands, printed := strings.Replace(each[1], "http://127.0.0.1:8080", api.URL, 1), strings.TrimSpace(each[2])
			if strings.Contains(commands, "final=true") {
				require.Empty(t, sh.run(commands))
				clock.Set(time.Date(2026, time.December, 17, 1, 5, 0, 0, time.UTC))
			}
			// Statements lag behind the counters. Reading them changes nothing, so it can be repeated.
			if strings.Contains(commands, "/v1/statements") {
				apitest.Eventually(t, "the guide's command prints "+printed, func() bool { return sh.run(commands) == printed })
			} else {
				require.Equal(t, printed, sh.run(commands), commands)
			}
		}
	})
}

func TestPricesExample(t *testing.T) {
	key := examplesOf(t, "docs/reference/billing.md").key("metered")
	key.Check(`{"attrs": {"model": "large"}, "units": {"input": 1000, "output": 200}}`).Has(`{"limit": 50000000, "remaining": 69994000}`)
	key.Check(`{"endpoint": "/search"}`).Has(`{"remaining": 69993500}`)
}
