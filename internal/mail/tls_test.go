//go:debug x509usefallbackroots=1

package mail_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/mail/mailtest"
)

// trustedTLS has a certificate for 127.0.0.1, which this process takes as its only root.
var trustedTLS = sync.OnceValue(func() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	x509.SetFallbackRoots(roots)
	return &tls.Config{Certificates: server.TLS.Certificates}
})

func TestMailGoesOverTLSWithALogin(t *testing.T) {
	for _, scheme := range []string{"smtp", "smtps"} {
		server := mailtest.StartSecure(t, scheme, trustedTLS())
		assert.ErrorContains(t, send(t.Context(), t, strings.Replace(server.URL, mailtest.Password, "wrong", 1)), "535", scheme)
		assert.ErrorContains(t, send(t.Context(), t, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)), "certificate", scheme)
		require.NoError(t, send(t.Context(), t, server.URL), scheme)
		assert.Len(t, server.Messages(), 1, scheme)
	}
}
