package gatewaytest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkLocation = "location = /_headgate {"

func (g gateway) withLocations(locations string) gateway {
	return g.with(checkLocation, locations+"\n"+checkLocation)
}

func TestInternalRedirectIsChargedOnce(t *testing.T) {
	onEach(t, nginxFiles, func(t *testing.T, g gateway) {
		root := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(root, "index.html"), []byte("{}"), 0o600))
		client, _ := visit(t, g.withLocations(`
			location /static/ { alias `+root+`/; index index.html; }
			location /spa/    { try_files $uri /static/; }
			location /named/  { try_files $uri @app; }
			location @app     { proxy_pass http://127.0.0.1:3000; }`), `{"rules": [
			{"name": "r", "by": ["endpoint"], "limit": 6, "period": "1m"}, {"name": "slots", "algorithm": "concurrency", "limit": 99}]}`)
		for _, path := range []string{"/static/", "/spa/page", "/named/page"} {
			for remaining := 5; remaining >= 0; remaining-- {
				got := client.get(path)
				assert.Equal(t, 200, got.status, path)
				assert.Equal(t, []string{fmt.Sprint(remaining)}, got.header.Values("X-RateLimit-Remaining"), path)
			}
			assert.Equal(t, 429, client.get(path).status, path)
		}
		assert.NotEmpty(t, client.get("/named/other").app.Header.Get("X-Headgate-Ticket"))
	})
}

func TestLuaModuleChargesAndSettlesAnInternalRedirectOnce(t *testing.T) {
	t.Parallel()
	client, key := visit(t, nginxLua.with("    location / {", `
		location /spa/   { try_files $uri /index; }
		location /named/ { try_files $uri @app; }
		location @app    { proxy_pass http://127.0.0.1:3000; }
		location / {`), `{"rules": [{"name": "slots", "algorithm": "concurrency", "limit": 99}, {"name": "r", "limit": 6, "period": "1m"}]}`)
	for i, path := range []string{"/spa/page", "/named/page"} {
		got := client.get(path)
		assert.Equal(t, []string{fmt.Sprint(5 - i)}, got.header.Values("X-RateLimit-Remaining"), path)
		assert.NotEmpty(t, got.app.Header.Get("X-Headgate-Ticket"), path)
		awaitUsed(key, 0)
	}
}

func TestGuidesWayToLimitAReturn(t *testing.T) {
	onEach(t, nginxFiles, func(t *testing.T, g gateway) {
		locations := fromGuide(t, "location = /old { try_files /.no-such-file @moved; } location @moved { return 301 /new; }")
		client, _ := visit(t, g.withLocations(locations), perAddress(2))
		assert.Equal(t, []int{301, 301, 429}, client.statuses(3, "/old"))
	})
}

func TestGuidesWayToSendAnAttr(t *testing.T) {
	onEach(t, nginxFiles, func(t *testing.T, g gateway) {
		g = g.with(checkLocation, checkLocation+fromGuide(t, "proxy_set_header X-Headgate-Attr-Account $arg_account;"))
		if g.is(nginxSelling) {
			g = g.with(`"Key, Tenant, Max-Wait"`, fromGuide(t, `"Key, Tenant, Max-Wait, Attr-Account"`))
			g = g.with("    error_page 401", fromGuide(t, `proxy_set_header X-Headgate-Attr-Account "";`)+"error_page 401")
		}
		client, _ := visit(t, g, `{"rules": [{"name": "r", "by": ["attr.account"], "limit": 2, "period": "1m"}]}`)
		assert.Equal(t, []int{200, 200, 429}, client.statuses(3, "/orders?page=2&account=acme"))
		assert.Equal(t, 429, client.sending("X-Headgate-Attr-Account", "other").get("/orders?account=acme").status)
		assert.Equal(t, "/orders?account=globex", client.get("/orders?account=globex").app.URI)
	})
}

func TestClientOnAUnixSocketIsServed(t *testing.T) {
	onEach(t, nginxFiles, func(t *testing.T, g gateway) {
		// The path of t.TempDir is too long for a socket.
		dir, err := os.MkdirTemp("", "socket")
		require.NoError(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		socket := filepath.Join(dir, "site")
		client, _ := visit(t, g.with("listen 8000;", "listen 8000; listen unix:"+socket+";"), `{"rules": [
			{"name": "per-ip", "by": ["ip"], "limit": 1, "period": "1m"}, {"name": "all", "limit": 3, "period": "1m"}]}`)
		client.socket = socket
		assert.Equal(t, []int{200, 200, 200, 429}, client.statuses(4, "/"))
	})
}
