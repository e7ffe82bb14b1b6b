package mail_test

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/mail"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
)

func send(ctx context.Context, t *testing.T, url string) error {
	server, err := mail.ParseServer(url)
	require.NoError(t, err)
	return sendThrough(ctx, t, server)
}

func sendThrough(ctx context.Context, t *testing.T, server mail.Server) error {
	mailer, err := mail.New(server, "Headgate <alerts@example.com>")
	require.NoError(t, err)
	_, err = mailer.Send(ctx, mail.Message{To: []string{"ops@example.com"}, Subject: "Hello", Text: "one\n.\ntwo\n"})
	return err
}

func TestTextArrivesWhole(t *testing.T) {
	server := mailtest.Start(t)
	require.NoError(t, send(t.Context(), t, server.URL+"?tls=none"))
	require.Len(t, server.Messages(), 1)
	assert.Equal(t, "alerts@example.com", server.Messages()[0].From)
	assert.Equal(t, "one\n.\ntwo\n", server.Messages()[0].Text)
}

func TestAPasswordOrSMTPSNeedsTLS(t *testing.T) {
	server := mailtest.Start(t)
	err := send(t.Context(), t, strings.Replace(server.URL, "//", "//me:hunter2@", 1))
	require.ErrorContains(t, err, "STARTTLS")
	assert.NotErrorIs(t, err, mail.ErrRefused)
	assert.ErrorContains(t, send(t.Context(), t, strings.Replace(server.URL, "smtp", "smtps", 1)), "TLS handshake")
	assert.Empty(t, server.Messages())
}

func TestASilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		conn, err := listener.Accept()
		if cancel(); err == nil {
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	}()
	assert.ErrorIs(t, send(ctx, t, "smtp://"+listener.Addr().String()), context.Canceled)
}

func TestBadServerURLsAreRefused(t *testing.T) {
	for _, url := range []string{"localhost:25", "http://localhost", "smtp://", "smtp://localhost?tls=maybe", "smtps://localhost?tls=none"} {
		_, err := mail.ParseServer(url)
		assert.Error(t, err, url)
	}
}
