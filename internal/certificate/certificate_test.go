package certificate_test

import (
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/certificate"
	"github.com/headgate-quota/headgate/internal/testserver"
)

var (
	now      = time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC)
	tomorrow = now.Add(24 * time.Hour)
)

func open(t *testing.T, certFile, keyFile string) (*certificate.Files, *strings.Builder) {
	log := &strings.Builder{}
	files, err := certificate.Open(certFile, keyFile, now, slog.New(slog.NewTextHandler(log, nil)))
	require.NoError(t, err)
	return files, log
}

// reloaded is the name in the certificate that is served after a reload.
func reloaded(t *testing.T, files *certificate.Files, at time.Time) string {
	files.Reload(at)
	served, err := files.Config().GetCertificate(nil)
	require.NoError(t, err)
	return served.Leaf.Subject.CommonName
}

func TestFollowsASwappedLink(t *testing.T) {
	old, renewed := testserver.NewCertificate(t, "old", tomorrow), testserver.NewCertificate(t, "renewed", tomorrow)
	live := filepath.Join(t.TempDir(), "live")
	require.NoError(t, os.Symlink(filepath.Dir(old.CertFile), live))
	files, log := open(t, filepath.Join(live, "cert.pem"), filepath.Join(live, "key.pem"))
	assert.Equal(t, "old", reloaded(t, files, now))
	assert.Empty(t, log.String())

	require.NoError(t, os.Symlink(filepath.Dir(renewed.CertFile), live+".next"))
	require.NoError(t, os.Rename(live+".next", live))
	assert.Equal(t, "renewed", reloaded(t, files, now))
}

func TestKeepsTheLastGoodPairAndSaysSoOnce(t *testing.T) {
	renewed, expired := testserver.NewCertificate(t, "renewed", tomorrow), testserver.NewCertificate(t, "expired", now.Add(-time.Hour))
	for problem, contents := range map[string][2][]byte{
		"private key does not match":         {renewed.CertPEM, expired.KeyPEM},
		"any PEM data in certificate input":  {renewed.CertPEM[:200], renewed.KeyPEM},
		"any PEM data in key input":          {renewed.CertPEM, nil},
		"a certificate of the chain is cut":  {slices.Concat(renewed.CertPEM, expired.CertPEM[:200]), renewed.KeyPEM},
		"the certificate is valid only from": {expired.CertPEM, expired.KeyPEM},
	} {
		old := testserver.NewCertificate(t, "old", tomorrow)
		files, log := open(t, old.CertFile, old.KeyFile)
		require.NoError(t, os.WriteFile(old.CertFile, contents[0], 0o600))
		require.NoError(t, os.WriteFile(old.KeyFile, contents[1], 0o600))
		for range 3 {
			assert.Equal(t, "old", reloaded(t, files, now), problem)
		}
		assert.Equal(t, 1, strings.Count(log.String(), problem), log.String())

		require.NoError(t, os.WriteFile(old.CertFile, renewed.CertPEM, 0o600))
		require.NoError(t, os.WriteFile(old.KeyFile, renewed.KeyPEM, 0o600))
		assert.Equal(t, "renewed", reloaded(t, files, now), problem)
	}
}

func TestAnEarlyRenewalWaitsUntilItIsValid(t *testing.T) {
	old, early := testserver.NewCertificate(t, "old", tomorrow), testserver.NewCertificate(t, "early", now.Add(49*time.Hour))
	files, _ := open(t, old.CertFile, old.KeyFile)
	require.NoError(t, os.Rename(early.CertFile, old.CertFile))
	require.NoError(t, os.Rename(early.KeyFile, old.KeyFile))
	assert.Equal(t, "old", reloaded(t, files, now))
	assert.Equal(t, "early", reloaded(t, files, now.Add(time.Hour)))
}

func TestTakesOneFileThatHasItAll(t *testing.T) {
	made := testserver.NewCertificate(t, "all", tomorrow)
	request := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: []byte("a request")})
	require.NoError(t, os.WriteFile(made.CertFile, slices.Concat(made.KeyPEM, request, made.CertPEM), 0o600))
	files, _ := open(t, made.CertFile, made.CertFile)
	assert.Equal(t, "all", reloaded(t, files, now))
}

func TestStartsWithAnExpiredCertificateButWarns(t *testing.T) {
	expired := testserver.NewCertificate(t, "expired", now.Add(-time.Hour))
	_, log := open(t, expired.CertFile, expired.KeyFile)
	assert.Contains(t, log.String(), "clients will refuse the TLS certificate")
}
