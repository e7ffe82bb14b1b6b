// Package certificate keeps a server's TLS certificate in step with its two files.
package certificate

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

// Files serves the last good pair that its files held.
type Files struct {
	certFile, keyFile string
	logger            *slog.Logger
	served            atomic.Pointer[pair]
	// logged is the problem that the last Reload met, so that one that lasts is logged once.
	logged string
}

type pair struct {
	tls.Certificate
	certPEM, keyPEM []byte
}

// Open fails unless the files hold a pair. One that is out of date only draws a warning: a server that does not
// start would also fail the clients that can live with it.
func Open(certFile, keyFile string, now time.Time, logger *slog.Logger) (*Files, error) {
	f := &Files{certFile: certFile, keyFile: keyFile, logger: logger}
	first, err := f.read()
	if err != nil {
		return nil, err
	}
	if err := first.validAt(now); err != nil {
		logger.Warn("clients will refuse the TLS certificate", "error", err)
	}
	f.served.Store(first)
	return f, nil
}

// Config gives each new connection the pair that is served then.
func (f *Files) Config() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &f.served.Load().Certificate, nil },
	}
}

// Reload serves what the files hold now, if that is good. It compares contents, so it does not matter whether they
// were rewritten, renamed or linked elsewhere. Calls must not overlap.
func (f *Files) Reload(now time.Time) {
	served := f.served.Load()
	next, err := f.read()
	if err == nil && served.validAt(now) == nil {
		err = next.validAt(now)
	}
	if err != nil {
		if err.Error() != f.logged {
			f.logger.Warn("the TLS files are not usable, so the last good certificate is still served", "error", err)
		}
		f.logged = err.Error()
		return
	}
	if f.logged = ""; next != served {
		f.served.Store(next)
		f.logger.Info("serving a new TLS certificate", "expires_at", next.Leaf.NotAfter)
	}
}

// read returns the pair that is served if the files have not changed.
func (f *Files) read() (*pair, error) {
	certPEM, err := os.ReadFile(f.certFile)
	if err != nil {
		return nil, err
	}
	keyPEM, err := os.ReadFile(f.keyFile)
	if err != nil {
		return nil, err
	}
	if served := f.served.Load(); served != nil && bytes.Equal(certPEM, served.certPEM) && bytes.Equal(keyPEM, served.keyPEM) {
		return served, nil
	}
	parsed, err := parse(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a PEM certificate and its unencrypted key: %w", f.certFile, f.keyFile, err)
	}
	return &pair{Certificate: parsed, certPEM: certPEM, keyPEM: keyPEM}, nil
}

func parse(certPEM, keyPEM []byte) (tls.Certificate, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return parsed, err
	}
	// The library passes over an intermediate that is cut off, and clients would then find no chain.
	if bytes.Count(certPEM, []byte("-----BEGIN CERTIFICATE-")) != len(parsed.Certificate) {
		return parsed, errors.New("a certificate of the chain is cut off or damaged")
	}
	parsed.Leaf, err = x509.ParseCertificate(parsed.Certificate[0])
	return parsed, err
}

func (p *pair) validAt(now time.Time) error {
	if now.Before(p.Leaf.NotBefore) || now.After(p.Leaf.NotAfter) {
		return fmt.Errorf("the certificate is valid only from %s to %s", p.Leaf.NotBefore.Format(time.RFC3339), p.Leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}
