package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// With this variable set, the test binary is Headgate, so tests get real processes without a build.
const asHeadgate = "RUN_AS_HEADGATE"

func TestMain(m *testing.M) {
	if os.Getenv(asHeadgate) == "" {
		testserver.Main(m)
		return
	}
	go func() {
		// The test holds the other end, so this process cannot outlive it.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if folder := os.Getenv(asBroker); folder != "" {
		runBroker(folder)
	}
	main()
}

// process is a running Headgate.
type process struct {
	*apitest.API
	*exec.Cmd
}

func command(t *testing.T, settings []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.Concat([]string{asHeadgate + "=1", "HEADGATE_LISTEN=127.0.0.1:0", "GORACE=halt_on_error=1 atexit_sleep_ms=0"},
		testserver.PatientSettings(), settings)
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	return cmd
}

func serve(t *testing.T, settings ...string) *process {
	log := &apitest.Log{}
	cmd := command(t, settings)
	cmd.Stderr = log
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has ended it
		require.NotContains(t, log.String(), "DATA RACE")
	})
	greeting, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err, "%s", log)
	return &process{API: &apitest.API{URL: regexp.MustCompile(`https?://\S+`).FindString(greeting), Log: log}, Cmd: cmd}
}

func sharedStores(t *testing.T) []string {
	return []string{"HEADGATE_DATABASE_URL=" + testserver.PostgresURL(t), "HEADGATE_REDIS_URL=" + testserver.StartRedis(t).URL()}
}
