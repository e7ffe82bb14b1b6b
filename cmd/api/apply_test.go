package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestOnlyDriftExitsWithTwo(t *testing.T) {
	t.Parallel()
	team, dir := apitest.Start(t, apitest.Embedded).SignUp(t), t.TempDir()
	exitCode := func(args ...string) int {
		cmd := command(t, []string{"HEADGATE_URL=" + team.API.URL, "HEADGATE_TOKEN=" + team.Token}, args...)
		output, _ := cmd.CombinedOutput()
		t.Logf("%v: %s", args, output)
		return cmd.ProcessState.ExitCode()
	}
	assert.Equal(t, 0, exitCode("export", "--dir", dir))
	assert.Equal(t, 0, exitCode("apply", "--check", dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "free.yaml"), []byte("{name: free, rules: []}"), 0o600))
	assert.Equal(t, 2, exitCode("apply", "--check", dir))
	assert.Equal(t, 1, exitCode("apply", "--check", "--token", "hgm_wrong", dir))
	assert.Equal(t, 1, exitCode("apply", "--check", dir+"-mistyped"))
	assert.NotContains(t, []int{0, 2}, exitCode("apply", "--chek", dir))
	assert.Equal(t, 0, exitCode("apply", dir))
	assert.Equal(t, 0, exitCode("apply", "--check", "--prune", dir))
}
