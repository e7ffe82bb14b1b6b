package node

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/certificate"
)

const (
	certificateInterval  = time.Second
	handshakeLogInterval = 10 * time.Minute
)

// TLSSettings are embedded in Settings.
type TLSSettings struct {
	TLSCertFile string `placeholder:"FILE" help:"Serve HTTPS, and gRPC over TLS, with the PEM certificate and chain in this file. Default: no TLS."`
	TLSKeyFile  string `placeholder:"FILE" help:"The certificate's PEM key. Both files are read again when they change."`
}

// URLOf is LocalURL with the scheme that these settings serve.
func (s *TLSSettings) URLOf(address string) string {
	if s.TLSCertFile == "" {
		return LocalURL(address)
	}
	return "https://" + localAddress(address)
}

func (n *Node) openCertificate(context.Context) error {
	certFile, keyFile := strings.TrimSpace(n.config.TLSCertFile), strings.TrimSpace(n.config.TLSKeyFile)
	switch {
	case certFile == "" && keyFile == "":
		return nil
	case keyFile == "":
		return wrong("TLS_KEY_FILE", errors.New("is required with HEADGATE_TLS_CERT_FILE"))
	case certFile == "":
		return wrong("TLS_CERT_FILE", errors.New("is required with HEADGATE_TLS_KEY_FILE"))
	case strings.Contains(certFile+keyFile, "-----BEGIN"):
		// The error of opening it would print the key.
		return errors.New("HEADGATE_TLS_CERT_FILE and HEADGATE_TLS_KEY_FILE take the paths of files, not their contents")
	}
	// Clients hold a certificate against the real time, whatever the node's clock says.
	files, err := certificate.Open(certFile, keyFile, time.Now(), n.config.Logger)
	if err != nil {
		return fmt.Errorf("HEADGATE_TLS_CERT_FILE and HEADGATE_TLS_KEY_FILE: %w", err)
	}
	n.tls = files.Config()
	env, reloads := n.loopEnv(), background.NewGroup()
	reloads.Every(env.Interval(certificateInterval), func(context.Context) { files.Reload(time.Now()) })
	n.onClose(func() error {
		reloads.Stop()
		return nil
	})
	return nil
}

// serverLog takes net/http's complaints. It sums up failed handshakes, since every scanner and TCP probe causes one.
type serverLog struct {
	logger     *slog.Logger
	handshakes atomic.Int64
	sometimes  rate.Sometimes
}

func newServerLog(logger *slog.Logger) *log.Logger {
	return log.New(&serverLog{logger: logger, sometimes: rate.Sometimes{Interval: handshakeLogInterval}}, "", 0)
}

func (l *serverLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	cause, ofHandshake := strings.CutPrefix(text, "http: TLS handshake error ")
	if !ofHandshake {
		l.logger.Warn(text)
		return len(line), nil
	}
	l.handshakes.Add(1)
	l.sometimes.Do(func() { l.logger.Info("TLS handshakes failed", "count", l.handshakes.Swap(0), "latest", cause) })
	return len(line), nil
}
