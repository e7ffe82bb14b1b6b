package main

import (
	"crypto/tls"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func newCertificate(t *testing.T) testserver.Certificate {
	return testserver.NewCertificate(t, "Headgate", time.Now().Add(time.Hour))
}

func tlsSettings(certFile, keyFile string, others ...string) []string {
	return append(others, "HEADGATE_TLS_CERT_FILE="+certFile, "HEADGATE_TLS_KEY_FILE="+keyFile)
}

func TestEverythingFollowsTLS(t *testing.T) {
	t.Parallel()
	certificate := newCertificate(t)
	settings := tlsSettings(certificate.CertFile, certificate.KeyFile, "HEADGATE_DATA_DIR="+t.TempDir())
	server := serve(t, settings...)
	address, secure := strings.CutPrefix(server.URL, "https://")
	require.True(t, secure, server.URL)

	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certificate.Authorities}}}
	response, err := client.Post(server.URL+"/v1/signup?cookie=true", "application/json",
		strings.NewReader(`{"email": "a@example.com", "password": "a long password", "tenant": "A"}`))
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Contains(t, response.Header.Get("Set-Cookie"), "; Secure")

	link, err := command(t, settings[:1], "reset-password", "a@example.com").Output()
	require.NoError(t, err)
	assert.Contains(t, string(link), server.URL+"/reset#")
	assert.NoError(t, command(t, append(settings, "HEADGATE_LISTEN="+address), "health").Run())

	for range 20 {
		plain, err := http.Get("http://" + address + "/readyz")
		require.NoError(t, err)
		require.NoError(t, plain.Body.Close())
		assert.Equal(t, http.StatusBadRequest, plain.StatusCode)
	}
	apitest.Eventually(t, "a failed handshake is logged", func() bool { return strings.Contains(server.Log.String(), "handshake") })
	assert.Equal(t, 1, strings.Count(server.Log.String(), "handshake"))
}

func TestARenewalReachesHTTPSAndGRPC(t *testing.T) {
	t.Parallel()
	old, renewed, grpcAddress := newCertificate(t), newCertificate(t), testserver.FreeAddr(t)
	server := serve(t, tlsSettings(old.CertFile, old.KeyFile, "HEADGATE_GRPC_LISTEN="+grpcAddress)...)
	require.NoError(t, os.Rename(renewed.CertFile, old.CertFile))
	require.NoError(t, os.Rename(renewed.KeyFile, old.KeyFile))

	trust := &tls.Config{RootCAs: renewed.Authorities}
	apitest.Eventually(t, "the renewed certificate is served", func() bool {
		connection, err := tls.Dial("tcp", strings.TrimPrefix(server.URL, "https://"), trust)
		return err == nil && connection.Close() == nil
	})
	connection, err := grpc.NewClient(grpcAddress, grpc.WithTransportCredentials(credentials.NewTLS(trust)))
	require.NoError(t, err)
	defer connection.Close()
	health, err := grpc_health_v1.NewHealthClient(connection).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())
}

func TestABadPairStopsTheStart(t *testing.T) {
	t.Parallel()
	one, other := newCertificate(t), newCertificate(t)
	for want, settings := range map[string][]string{
		"HEADGATE_TLS_KEY_FILE: is required":  tlsSettings(one.CertFile, ""),
		"HEADGATE_TLS_CERT_FILE: is required": tlsSettings("", one.KeyFile),
		"private key does not match":          tlsSettings(one.CertFile, other.KeyFile),
		"open missing.pem":                    tlsSettings(one.CertFile, "missing.pem"),
		"not their contents":                  tlsSettings(one.CertFile, string(one.KeyPEM)),
	} {
		output, err := command(t, settings).CombinedOutput()
		require.Error(t, err, want)
		assert.Contains(t, string(output), want)
		assert.NotContains(t, string(output), "PRIVATE KEY")
	}
}
