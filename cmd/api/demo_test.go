package main

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestDemoShowsTrafficAndLeavesNothing(t *testing.T) {
	t.Parallel()
	temporary, closed, printed := t.TempDir(), testserver.FreeAddr(t), &apitest.Log{}
	cmd := command(t, []string{
		"TMPDIR=" + temporary, "HEADGATE_DATABASE_URL=postgres://" + closed + "/db", "HEADGATE_REDIS_URL=redis://" + closed,
		"HEADGATE_KAFKA_BROKERS=?", "HEADGATE_SMTP_URL=?", "HEADGATE_SUBJECT_RETENTION=off",
	}, "demo", "--listen", "127.0.0.1:0")
	cmd.Stdout, cmd.Stderr = printed, io.MultiWriter(printed, t.Output())
	require.NoError(t, cmd.Start())
	var greeting []string
	apitest.Eventually(t, "the demo says how to sign in", func() bool {
		greeting = regexp.MustCompile(`(?s)(http://\S+).*Email: +(\S+).*Password: (\S+).*Bearer (\w+)`).FindStringSubmatch(printed.String())
		return greeting != nil
	})
	api := &apitest.API{URL: greeting[1]}
	login := api.As(t, "").Post("/v1/login", `{"email": "`+greeting[2]+`", "password": "`+greeting[3]+`"}`)
	member := api.As(t, login.Is(200).Text("token"))

	api.As(t, greeting[4]).Check(`{"user": "user-1042"}`).Is(200)
	member.Get("/v1/owners/customer-101").Is(200)
	apitest.Eventually(t, "the grant is being spent", func() bool { return member.Get("/v1/owners/customer-104/grants").At("items.0.used").Int() > 0 })
	apitest.Eventually(t, "the sale has a queue", func() bool { return member.Get("/v1/usage?plan=sale").At("rejected").Int() > 0 })
	assert.Contains(t, browse(t, regexp.MustCompile(`waiting page, open (\S+)`).FindStringSubmatch(printed.String())[1]), "Your place in line")
	for _, plan := range member.Get("/v1/plans").Has(`{"items.#": 6}`).At("items.#.name").Array() {
		apitest.Eventually(t, plan.Str+" has traffic", func() bool { return member.Get("/v1/usage?plan="+plan.Str).At("allowed").Int() > 1 })
	}
	apitest.Eventually(t, "an alert fires", func() bool { return member.Get("/v1/incidents").At("items.#").Int() > 0 })
	assert.Len(t, entriesOf(t, temporary), 1)

	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	require.NoError(t, cmd.Wait())
	assert.Empty(t, entriesOf(t, temporary))
	assert.Empty(t, entriesOf(t, cmd.Dir))
}

func TestDemoEndsByItself(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	settings := []string{"TMPDIR=" + temporary}
	output, err := command(t, settings, "demo", "--listen", "127.0.0.1:0", "--for", "50ms").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "Password: ")

	output, err = command(t, settings, "demo", "--listen", "8080").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "--listen 8080")
	assert.Empty(t, entriesOf(t, temporary))
}

func browse(t *testing.T, url string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header.Set("Accept", "text/html")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(page)
}

func entriesOf(t *testing.T, folder string) []os.DirEntry {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	return entries
}
