package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// caddyMain leaves Caddy no socket but the site's, and no reason to call anyone.
const caddyMain = `{
	admin off
	auto_https off
	default_bind ` + loopback + `
}
import site.caddy
`

const caddyReady = "serving initial configuration"

// StartCaddy serves a site, whose Config is a Caddyfile without global options, until the test ends. It returns the URL.
func StartCaddy(t testing.TB, site Site) string {
	t.Helper()
	needsServer(t)
	program, err := findProgram("caddy")
	require.NoError(t, err)
	dir := site.folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Caddyfile"), []byte(caddyMain), 0o600))
	return site.serve(t, filepath.Join(dir, "site.caddy"), caddyReady, func(string) *exec.Cmd {
		cmd := exec.Command(program, "run", "--config", "Caddyfile")
		cmd.Env = []string{"HOME=" + dir} // where it keeps its state
		return cmd
	})
}
