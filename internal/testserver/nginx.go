package testserver

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// nginxMain keeps nginx to one process, of the test's own user, and to its own folder.
const nginxMain = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr notice;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	include site.conf;
}
`

// nginxReady is logged once the sockets are bound.
const nginxReady = "getrlimit(rlimit_nofile)"

// Site is what a gateway serves.
type Site struct {
	// Config returns the configuration for the host:port to listen on.
	Config func(address string) string
	// Files, by name, are put beside it.
	Files map[string]string
}

// StartNginx serves a site, whose Config is a part of the http block, until the test ends. It returns the URL.
func StartNginx(t testing.TB, site Site) string {
	t.Helper()
	return startNginx(t, site, nginxMain)
}

// StartNginxWithLua is StartNginx with the Lua module. Where Debian's file is missing, it must be built in.
func StartNginxWithLua(t testing.TB, site Site) string {
	t.Helper()
	const modules = "/usr/lib/nginx/modules/"
	if _, err := os.Stat(modules + "ngx_http_lua_module.so"); err != nil {
		return startNginx(t, site, nginxMain)
	}
	return startNginx(t, site, "load_module "+modules+"ndk_http_module.so;\nload_module "+modules+"ngx_http_lua_module.so;\n"+nginxMain)
}

func startNginx(t testing.TB, site Site, main string) string {
	t.Helper()
	needsServer(t)
	program, err := findProgram("nginx", "/usr/sbin")
	require.NoError(t, err)
	dir := site.folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(main), 0o600))
	return site.serve(t, filepath.Join(dir, "site.conf"), nginxReady, func(string) *exec.Cmd {
		return exec.Command(program, "-p", dir, "-c", "nginx.conf")
	})
}

func (s Site) folder(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range s.Files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func (s Site) serve(t testing.TB, configPath, ready string, command func(address string) *exec.Cmd) (url string) {
	t.Helper()
	require.NoError(t, onFreePort(func(port string) error {
		address := net.JoinHostPort(loopback, port)
		if err := os.WriteFile(configPath, []byte(s.Config(address)), 0o600); err != nil {
			return err
		}
		cmd := command(address)
		cmd.Dir, url = filepath.Dir(configPath), "http://"+address
		server, err := startProcessUntil(ready, cmd, syscall.SIGKILL)
		if err == nil {
			t.Cleanup(server.stop)
		}
		return err
	}))
	return url
}
