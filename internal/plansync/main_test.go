package plansync_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

// repository is a folder of files and the team that it is applied to.
type repository struct {
	*testing.T
	team   *apitest.Team
	client *plansync.Client
	dir    string
	env    map[string]string
}

func newRepository(t *testing.T, team *apitest.Team) *repository {
	return &repository{T: t, team: team, client: clientWith(t, team, "write"), dir: t.TempDir(), env: map[string]string{}}
}

// checkout is a copy of the folder as it is now.
func (r *repository) checkout() *repository {
	clone := *r
	clone.dir = r.TempDir()
	require.NoError(r, os.CopyFS(clone.dir, os.DirFS(r.dir)))
	return &clone
}

// aimedAt is a checkout that is applied to another team.
func (r *repository) aimedAt(team *apitest.Team) *repository {
	clone := r.checkout()
	clone.team, clone.client = team, clientWith(r.T, team, "write")
	return clone
}

func (r *repository) export() *repository {
	r.Helper()
	require.NoError(r, r.client.ExportAll(r.Context(), r.dir, false, io.Discard))
	return r
}

func (r *repository) write(name, text string) *repository {
	r.Helper()
	require.NoError(r, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
	return r
}

// text is a file without the line that names the schema.
func (r *repository) text(name string) string {
	r.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	require.NoError(r, err)
	return strings.ReplaceAll(string(text), "# yaml-language-server: $schema="+r.team.API.URL+"/schema.json\n", "")
}

// try applies a fresh checkout, so nothing that an apply might write can help the next.
func (r *repository) try(options plansync.Options) (string, error) {
	files, err := planfile.ReadAll(r.checkout().dir)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	options.Getenv, options.Now = func(name string) string { return r.env[name] }, time.Now()
	err = r.client.ApplyAll(r.Context(), files, options, &out)
	return out.String(), err
}

func (r *repository) apply(options plansync.Options) string {
	r.Helper()
	out, err := r.try(options)
	require.NoError(r, err, out)
	return out
}

// refuses returns the output of an apply that fails before its first change.
func (r *repository) refuses(options plansync.Options, want string) string {
	r.Helper()
	before := r.team.Get("/v1/audit").Body
	out, err := r.try(options)
	require.ErrorContains(r, err, want, out)
	require.Equal(r, before, r.team.Get("/v1/audit").Body)
	return out
}

var (
	plain = plansync.Options{}
	check = plansync.Options{Check: true}
	prune = plansync.Options{Prune: true}
	force = plansync.Options{Force: true}
)
