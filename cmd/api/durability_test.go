package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

var quotaAndRate = `{"rules": [
	{"name": "quota", "algorithm": "calendar", "limit": 100, "period": "year", ` + apitest.AtNoon + `},
	{"name": "rate", "by": ["user"], "limit": 50, "period": "366d"},
	{"name": "slots", "algorithm": "concurrency", "limit": 5, "ttl": "1h"}]}`

func TestEmbeddedCountersSurviveAStop(t *testing.T) {
	t.Parallel()
	folder := "HEADGATE_DATA_DIR=" + t.TempDir()
	server := serve(t, folder)
	key := server.SignUp(t).KeyOn(quotaAndRate)
	ticket := key.Check(`{"user": "u", "cost": 7, "reserve": true}`).Is(200).Text("ticket")
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	require.NoError(t, server.Wait())

	again := key.Via(serve(t, folder).API)
	again.Get("/v1/quota?user=u").Has(`{"rules.#.used": [7, 7, 1]}`)
	again.Post("/v1/settle", `{"ticket": "`+ticket+`", "cost": 2}`).Is(200)
	again.Get("/v1/quota?user=u").Has(`{"rules.#.used": [2, 2, 0]}`)
}

func TestEmbeddedCountersSurviveAKillOnceSaved(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	server := serve(t, "HEADGATE_DATA_DIR="+folder)
	key := server.SignUp(t).KeyOn(quotaAndRate)
	// A save may be under way at the first check, so it is the one after the second that surely has it.
	for range 2 {
		before := savedCounters(folder)
		key.Check(`{"user": "u", "cost": 7}`).Is(200)
		apitest.Eventually(t, "the counters are saved", func() bool { return savedCounters(folder) != before })
	}
	require.NoError(t, server.Process.Kill())
	_ = server.Wait()

	standing := key.Via(serve(t, "HEADGATE_DATA_DIR="+folder).API).Get("/v1/quota?user=u")
	assert.Contains(t, []string{"[7,7,1]", "[14,14,2]"}, standing.At("rules.#.used").Raw)
}

func savedCounters(folder string) string {
	saved, _ := os.ReadFile(filepath.Join(folder, "counters"))
	return string(saved)
}

func TestDamagedCountersStopTheServerAndAreKept(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "counters"), []byte("torn"), 0o600))
	output, err := command(t, []string{"HEADGATE_DATA_DIR=" + folder}).CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "restore it from a backup")
	assert.Equal(t, "torn", savedCounters(folder))
}
