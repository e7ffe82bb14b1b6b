package plansync_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

func TestRefusesBadSettingsWithoutRepeatingThem(t *testing.T) {
	for _, address := range []string{"", "localhost:8080", "ftp://example.com", "http://me:hunter2@exa mple.com"} {
		_, err := plansync.NewClient(address, "hgm_x")
		require.ErrorContains(t, err, "--url (HEADGATE_URL) must be an address", address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := plansync.NewClient("http://example.com", " \n")
	assert.ErrorContains(t, err, "HEADGATE_TOKEN")
}

func TestExplainsAnswersThatAreNotHeadgates(t *testing.T) {
	answer := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for want, handler := range map[string]http.Handler{
		"404 Not Found, and not as Headgate does": http.NotFoundHandler(),
		"the server redirects to":                 http.RedirectHandler("/elsewhere", http.StatusMovedPermanently),
		"cannot read the answer":                  answer("<html>"),
		`unknown field "from_the_future"`:         answer(`{"name": "free", "rules": [], "from_the_future": 1}`),
		"no answer from Headgate":                 http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		client, err := plansync.NewClient("http://me:hunter2@"+server.Listener.Addr().String(), "hgm_secret")
		require.NoError(t, err)
		err = client.Export(t.Context(), []string{"free"}, planfile.YAML, io.Discard)
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "hunter2|hgm_secret", err.Error())
	}
}
