package main

import (
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planfile"
)

func TestPlanImportPrintsThePlanAndItsNotesApart(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("site.conf", []byte("limit_req_zone $http_x_key zone=a:1m rate=1r/s;\nlimit_req zone=a;\nlimit_rate 1k;"), 0o600))
	var plan, notes strings.Builder
	run := func(args ...string) error {
		command, err := kong.Must(&planCommand{}, kong.Writers(&plan, &notes)).Parse(append([]string{"import"}, args...))
		require.NoError(t, err)
		return command.Run()
	}

	require.ErrorContains(t, run("--from", "kong", "site.conf"), "site.conf: found no Kong")
	require.ErrorContains(t, run("--from", "nginx", "--name", "My Plan", "site.conf"), "name must be")
	require.ErrorIs(t, run("--from", "nginx", "gone.conf"), os.ErrNotExist)
	require.Empty(t, plan.String())

	require.NoError(t, run("--from", "nginx", "--name", "edge", "site.conf"))
	assert.Equal(t, "site.conf:3: not imported: limit_rate limits bandwidth, which only nginx can do\n"+
		"checks must send attr.http_x_key: the value of nginx's $http_x_key\n", notes.String())
	require.NoError(t, os.WriteFile("edge.yaml", []byte(plan.String()), 0o600))
	documents, err := planfile.Read("edge.yaml")
	require.NoError(t, err)
	assert.Equal(t, "edge", documents[0].Name)
}
