package gatewaytest_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nginx compares only a certificate's DNS names, so this one has the mock's address as one.
func selfSigned(t *testing.T) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "mock"}, DNSNames: []string{"127.0.0.1"}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}

func TestModuleVerifiesHeadgatesCertificate(t *testing.T) {
	t.Parallel()
	mock := httptest.NewUnstartedServer(settleCounter(func() int { return 200 }))
	mock.TLS = &tls.Config{Certificates: []tls.Certificate{selfSigned(t)}}
	mock.StartTLS()
	t.Cleanup(mock.Close)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mock.Certificate().Raw}), 0o600))
	g := nginxLua.with("http://"+shippedHeadgate, mock.URL)

	untrusting, _ := visit(t, g, oneSlot)
	assert.Equal(t, 503, untrusting.get("/").status)
	trusting, _ := visit(t, g.with("lua_socket_log_errors off;", "lua_ssl_trusted_certificate "+authority+";"), oneSlot)
	assert.Equal(t, []int{200, 200}, trusting.statuses(2, "/"))
}
