package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate is for the loopback address, and signs itself.
type Certificate struct {
	CertPEM, KeyPEM   []byte
	CertFile, KeyFile string
	// Authorities trusts it.
	Authorities *x509.CertPool
}

// NewCertificate writes a certificate, valid for the two days before it expires, to a folder of its own.
func NewCertificate(t testing.TB, name string, expires time.Time) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore: expires.Add(-48 * time.Hour), NotAfter: expires, IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	dir := t.TempDir()
	c := Certificate{
		CertPEM:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		KeyPEM:   pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), Authorities: x509.NewCertPool(),
	}
	c.Authorities.AppendCertsFromPEM(c.CertPEM)
	require.NoError(t, os.WriteFile(c.CertFile, c.CertPEM, 0o600))
	require.NoError(t, os.WriteFile(c.KeyFile, c.KeyPEM, 0o600))
	return c
}
