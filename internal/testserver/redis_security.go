package testserver

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Security is what a group of Redis servers asks of its clients. The zero value asks nothing.
type Security struct {
	Password         string
	SentinelPassword string
	// CAFile and Authorities hold the servers' certificate, which signs itself.
	CAFile      string
	Authorities *x509.CertPool
	keyFile     string
}

// Secured is TLS with a new certificate for the loopback address, and passwords that a URL must escape.
func Secured(t testing.TB) Security {
	t.Helper()
	c := NewCertificate(t, "Test Redis", time.Now().Add(24*time.Hour))
	return Security{
		Password: "data/p@ss&word", SentinelPassword: "sentinel/p@ss&word", Authorities: c.Authorities, CAFile: c.CertFile, keyFile: c.KeyFile,
	}
}

// URL returns the URL of a server that was started with s.
func (s Security) URL(server *Redis) string { return s.url(server, s.Password).String() }

func (s Security) url(server *Redis, password string) *url.URL {
	address := &url.URL{Scheme: "redis", Host: server.Addr()}
	if s.CAFile != "" {
		address.Scheme = "rediss"
	}
	if password != "" {
		address.User = url.UserPassword("", password)
	}
	return address
}

// StartRedis is the package's StartRedis for a server that asks for s.
func (s Security) StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	r := newRedis(t)
	require.NoError(t, onFreePort(func(port string) error {
		r.args = append(s.tlsArgs(port), "--requirepass", s.Password, "--masterauth", s.Password, "--repl-diskless-sync-delay", "0")
		r.args = append(r.args, args...)
		return r.start(port)
	}))
	t.Cleanup(r.Kill)
	return r
}

func newRedis(t testing.TB) *Redis {
	t.Helper()
	needsServer(t)
	program, err := findProgram("redis-server")
	require.NoError(t, err)
	return &Redis{t: t, program: program, dir: t.TempDir()}
}

func (s Security) tlsArgs(port string) []string {
	if s.CAFile == "" {
		return nil
	}
	return []string{
		"--port", "0", "--tls-port", port, "--tls-auth-clients", "no", "--tls-replication", "yes", "--tls-cluster", "yes",
		"--tls-cert-file", s.CAFile, "--tls-key-file", s.keyFile, "--tls-ca-cert-file", s.CAFile,
	}
}

// admin is a test's own connection to a server.
type admin struct {
	t      testing.TB
	client *redis.Client
}

func (s Security) admin(server *Redis, password string) admin {
	options := &redis.Options{Addr: server.Addr(), Password: password, Protocol: 2, ReadTimeout: startTimeout}
	if s.CAFile != "" {
		options.TLSConfig = &tls.Config{RootCAs: s.Authorities}
	}
	client := redis.NewClient(options)
	server.t.Cleanup(func() { _ = client.Close() })
	return admin{server.t, client}
}

func (a admin) must(command ...any) any {
	a.t.Helper()
	reply, err := a.client.Do(a.t.Context(), command...).Result()
	require.NoError(a.t, err, "%v", command)
	return reply
}
