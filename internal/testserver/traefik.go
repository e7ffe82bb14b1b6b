package testserver

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// traefikReady is logged once the socket is bound. The site is loaded some time after that.
const traefikReady = "starting provider *file.provider"

// traefikProbe is a route that is loaded together with the site, and is answered by Traefik itself.
const traefikProbe = `http:
  routers:
    probe: {rule: "Path(` + "`" + traefikProbePath + "`" + `)", priority: 10000, service: ping@internal}
`

const traefikProbePath = "/.site-is-loaded"

// StartTraefik serves a site, whose Config is dynamic configuration, until the test ends. It returns the URL.
// Debian has no Traefik for `make test` to install, so the test is skipped unless one is on the PATH.
func StartTraefik(t testing.TB, site Site) string {
	t.Helper()
	needsServer(t)
	program, err := exec.LookPath("traefik")
	if err != nil {
		t.Skip("traefik is not on the PATH")
	}
	dir := site.folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "probe.yaml"), []byte(traefikProbe), 0o600))
	url := site.serve(t, filepath.Join(dir, "site.yaml"), traefikReady, func(address string) *exec.Cmd {
		return exec.Command(program, "--entryPoints.web.address="+address, "--log.level=INFO",
			"--providers.file.directory=.", "--providers.file.watch=false", "--providers.providersThrottleDuration=1ms",
			"--ping.manualRouting=true", "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false")
	})
	require.Eventually(t, func() bool { return answersOK(url + traefikProbePath) }, startTimeout, pollInterval, "Traefik has loaded the site")
	return url
}

func answersOK(url string) bool {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
