package httpapi_test

import (
	"io/fs"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/web"
)

func TestUIIsServedAtItsOwnPathsOnly(t *testing.T) {
	t.Parallel()
	anyone := apitest.Start(t).As(t, "")
	for _, path := range []string{"/", "/join", "/plans/free?tab=history", "/owners/a%2Fb.example", "/alerts/incidents/inc_1"} {
		page := anyone.Get(path).Is(http.StatusOK)
		assert.Contains(t, page.Body, "<title>Headgate</title>", path)
		assert.Equal(t, "text/html; charset=utf-8", page.Header.Get("Content-Type"), path)
		assert.Equal(t, "no-cache", page.Header.Get("Cache-Control"), path)
		assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'", path)
		assert.NotContains(t, page.Header.Get("Content-Security-Policy"), "unsafe", path)
	}
	for _, path := range []string{"/v1", "/v1/plan", "/health", "/assets", "/assets/", "/assets/gone.js"} {
		anyone.Get(path).Fails(http.StatusNotFound, "no route")
	}
	anyone.Post("/plans", `{}`).Fails(http.StatusNotFound, "no route")
	assert.Contains(t, anyone.Get("/licenses.txt").Is(http.StatusOK).Body, "preact")
}

func TestUIAssetsAreCompressedAndCachedForGood(t *testing.T) {
	t.Parallel()
	scripts, err := fs.Glob(web.Files, "assets/index-*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	script := apitest.Start(t).As(t, "").Do(http.MethodGet, "/"+scripts[0], "", "Accept-Encoding", "gzip").Is(http.StatusOK)
	assert.Equal(t, "gzip", script.Header.Get("Content-Encoding"))
	assert.Contains(t, script.Header.Get("Content-Type"), "javascript")
	assert.Contains(t, script.Header.Get("Cache-Control"), "immutable")
}
