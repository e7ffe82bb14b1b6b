package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestPlanCommand(t *testing.T) {
	team := apitest.Start(t, apitest.Embedded).SignUp(t)
	t.Setenv("HEADGATE_URL", team.API.URL)
	t.Setenv("HEADGATE_TOKEN", team.Token)
	t.Chdir(t.TempDir())
	run := func(args ...string) error {
		command, err := kong.Must(&planCommand{}, kong.BindTo(t.Context(), (*context.Context)(nil))).Parse(args)
		require.NoError(t, err)
		return command.Run()
	}
	require.NoError(t, os.WriteFile("good.yaml", []byte("name: good\nrules: []"), 0o600))
	require.NoError(t, os.WriteFile("bad.yaml", []byte("name: bad\nrulez: []"), 0o600))

	require.EqualError(t, run("apply", "good.yaml", "bad.yaml"), `bad.yaml:2: unknown field "rulez"`)
	require.NoError(t, run("apply", "--dry-run", "good.yaml"))
	team.Get("/v1/plans/good").Is(http.StatusNotFound)

	require.NoError(t, run("apply", "good.yaml"))
	require.NoError(t, run("export", "--format", "json", "--dir", "out"))
	exported, err := os.ReadFile(filepath.Join("out", "good.json"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"name": "good", "rules": []}`, string(exported))
}
