package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestQuickStartEndsInARejection(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```sh\n(URL=.*?)```").FindSubmatch(readme)
	require.NotNil(t, script)
	for _, settings := range [][]string{nil, sharedStores(t)} {
		pasted := strings.Replace(string(script[1]), "http://127.0.0.1:8080", serve(t, settings...).URL, 1)
		output, err := exec.CommandContext(t.Context(), "sh", "-ec", pasted).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, []string{"200", "200", "200", "429"}, regexp.MustCompile(`(?m)^\d{3}$`).FindAllString(string(output), -1), "%s", output)
	}
}

func TestTerminationFinishesRequestsUnderWay(t *testing.T) {
	t.Parallel()
	server := serve(t)
	key := server.SignUp(t).KeyOn(`{"rules": []}`)
	address := strings.TrimPrefix(server.URL, "http://")
	connection, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer connection.Close()
	replies := bufio.NewReader(connection)
	status := func() int {
		response, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	fmt.Fprintf(connection, "POST /v1/check HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", key.Token)
	require.Equal(t, 100, status())
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	apitest.Eventually(t, "the listener has closed", func() bool {
		another, err := net.Dial("tcp", address)
		return err != nil || another.Close() != nil
	})
	fmt.Fprint(connection, "{}")
	assert.Equal(t, 200, status())
	assert.NoError(t, server.Wait())
}

func TestWrongSettingIsNamed(t *testing.T) {
	t.Parallel()
	busy := t.TempDir()
	running := serve(t, "HEADGATE_DATA_DIR="+busy, "HEADGATE_SIGNUP=", "HEADGATE_REDIS_TIMEOUT=")
	for _, setting := range []string{
		"HEADGATE_LISTEN=8080",
		"HEADGATE_LISTEN=" + strings.TrimPrefix(running.URL, "http://"),
		"HEADGATE_DATA_DIR=" + os.Args[0],
		"HEADGATE_DATA_DIR=" + busy,
		"HEADGATE_DATABASE_URL=mysql://me:hunter2@127.0.0.1/db",
		"HEADGATE_DATABASE_URL=postgres://me:hunter2%@127.0.0.1/db",
		"HEADGATE_DATABASE_URL=postgres://me:hunter2@" + testserver.FreeAddr(t) + "/db",
		"HEADGATE_REDIS_URL=redis://me:hunter2%@127.0.0.1",
		"HEADGATE_REDIS_MODE=sharded",
		"HEADGATE_REDIS_TIMEOUT=100",
		"HEADGATE_REDIS_TIMEOUT=0s",
		"HEADGATE_SIGNUP=maybe",
		"HEADGATE_GRPC_LISTEN=8081",
		"HEADGATE_GATEWAY_WAITERS=-1",
		"HEADGATE_TRUSTED_PROXIES=10.0.0.0/33",
	} {
		output, err := command(t, []string{setting}).CombinedOutput()
		name, _, _ := strings.Cut(setting, "=")
		assert.Error(t, err, setting)
		assert.Contains(t, string(output), name, setting)
		assert.NotContains(t, string(output), "hunter2", setting)
	}
}

func TestHealthCommand(t *testing.T) {
	t.Parallel()
	assert.NoError(t, command(t, []string{"HEADGATE_LISTEN=" + strings.TrimPrefix(serve(t).URL, "http://")}, "health").Run())
	assert.Error(t, command(t, []string{"HEADGATE_LISTEN=" + testserver.FreeAddr(t)}, "health").Run())
}

func TestOperatorResetsAPasswordBesideTheServer(t *testing.T) {
	t.Parallel()
	folder := "HEADGATE_DATA_DIR=" + t.TempDir()
	server := serve(t, folder)
	team := server.SignUp(t)
	output, err := command(t, []string{folder}, "reset-password", team.Email).Output()
	require.NoError(t, err)
	secret := regexp.MustCompile(`/reset#(\w+)`).FindStringSubmatch(string(output))
	require.NotNil(t, secret, "%s", output)
	server.As(t, "").Post("/v1/password/reset", `{"secret": "`+secret[1]+`", "password": "a new password"}`).Is(200)
	team.Get("/v1/me").Fails(401)
	assert.Error(t, command(t, []string{folder}, "reset-password", "nobody@example.com").Run())
}
