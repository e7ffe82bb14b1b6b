package gatewaytest_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const guardedEndpoints = `{"allow": [{"endpoint": ["/health"]}], "rules": [
	{"name": "closed", "match": {"endpoint": ["/", "/search/**", "/api/login"]}, "limit": 0, "period": "1m"}]}`

// sendAsSpelt writes the request itself, since net/http would escape some of these targets.
func sendAsSpelt(t *testing.T, url, target, key string) (status int, body string) {
	host := strings.TrimPrefix(url, "http://")
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host)
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", strings.Replace(target, "HOST", host, 1), host, key)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func assertNoSpellingDodgesARule(t *testing.T, url, key string) {
	for _, target := range []string{
		"/search/%2e%2e/health", "/search/%2E./health", "/search/.%2e/health?q=1", "/search/../health", "/search/..", "/search/..?q=1",
		"/./health", "/health/%2e", "//health", "/api%2Flogin", "/api%2flogin", "/search/..%2Fhealth", `/api\login`, "/api%5Clogin",
		"http://HOST/search/../health", "/health/..;/search/a", "/health/%2e%2e%3Ba/search/a",
	} {
		status, body := sendAsSpelt(t, url, target, key)
		assert.Equal(t, 400, status, target)
		assert.Contains(t, body, "the path must have no", target)
	}
	for _, target := range []string{"/api/%6Cogin", "/API/Login/", "/search/a#/health", "http://HOST/api/login", "http://HOST?q=1"} {
		status, _ := sendAsSpelt(t, url, target, key)
		assert.Contains(t, []int{400, 429}, status, target)
	}
	// Go reads a raw # as part of the path. Caddy escapes it for Headgate and the app alike.
	if status, body := sendAsSpelt(t, url, "/health#x", key); status != 400 {
		assert.Contains(t, body, `"URI":"/health%23x"`)
	}
	for _, target := range []string{
		"/health", "/files/", "/.well-known/a..b/...", "/files/a%20b%2ec%23", "/files/%252e%252e/a%252Fb", "/go?to=https://a/../b%2F%5C",
	} {
		status, body := sendAsSpelt(t, url, target, key)
		assert.Equal(t, 200, status, target)
		assert.Contains(t, body, `"URI":"`+target+`"`)
	}
}

func TestNoSpellingOfAPathDodgesARule(t *testing.T) {
	onEach(t, []gateway{nginx, caddy}, func(t *testing.T, g gateway) {
		_, _, url := protect(t, g, guardedEndpoints)
		assertNoSpellingDodgesARule(t, url, "the-apps-own")
	})
}

func TestNoSpellingOfAPathDodgesACustomersRule(t *testing.T) {
	t.Parallel()
	team, url := sell(t)
	assertNoSpellingDodgesARule(t, url, team.KeyOn(guardedEndpoints).Token)
}

func TestTraefikGivesTheAppThePathThatWasCounted(t *testing.T) {
	t.Parallel()
	_, _, url := protect(t, traefik, guardedEndpoints)
	for _, target := range []string{"/search/%2e%2e/health", "/search/../health", "//health"} {
		_, body := sendAsSpelt(t, url, target, "the-apps-own")
		assert.Contains(t, body, `"URI":"/health"`, target)
	}
	for target, want := range map[string]int{
		"/health/../search/a": 429, "/api/%6Cogin": 429, "/api%2Flogin": 400, "/api%5Clogin": 400, `/api\login`: 400,
	} {
		status, _ := sendAsSpelt(t, url, target, "the-apps-own")
		assert.Equal(t, want, status, target)
	}
}
