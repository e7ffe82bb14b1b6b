package mail_test

import (
	"encoding/base64"
	"net"
	"net/textproto"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/mail"
)

// startRelay serves one session without TLS, and then delivers the lines that it was sent. It listens on 127.0.0.2,
// because the library makes an exception for 127.0.0.1, to which it sends a password in any case.
func startRelay(t *testing.T, mechanism string) (address string, heard <-chan []string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	lines := make(chan []string, 1)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			lines <- converse(textproto.NewConn(conn), mechanism)
		}
	}()
	return listener.Addr().String(), lines
}

func converse(conn *textproto.Conn, mechanism string) (heard []string) {
	replies := map[string]string{
		"EHLO": "250-relay\r\n250 AUTH " + mechanism, "AUTH": "235 welcome", "DATA": "354 go on", "QUIT": "221 bye",
		"MAIL": "250 ok", "RCPT": "250 ok", "NOOP": "250 ok", "RSET": "250 ok", ".": "250 queued",
	}
	if mechanism == "LOGIN" {
		replies["AUTH"], replies[encoded("me")], replies[encoded("hunter2")] = "334 "+encoded("Username:"), "334 "+encoded("Password:"), "235 welcome"
	}
	_ = conn.PrintfLine("220 relay")
	for line, err := conn.ReadLine(); err == nil; line, err = conn.ReadLine() {
		heard = append(heard, line)
		if verb, _, _ := strings.Cut(line, " "); replies[verb] != "" {
			_ = conn.PrintfLine("%s", replies[verb])
		}
	}
	return heard
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestLoginWithoutTLSWorksWhenAskedFor(t *testing.T) {
	for mechanism, proof := range map[string]string{"PLAIN": "AUTH PLAIN " + encoded("\x00me\x00hunter2"), "LOGIN": encoded("hunter2")} {
		address, heard := startRelay(t, mechanism)
		require.NoError(t, send(t.Context(), t, "smtp://me:hunter2@"+address+"?tls=none"), mechanism)
		assert.Subset(t, <-heard, []string{proof, "Subject: Hello"})
	}
}

func TestEHLONameCanBeSet(t *testing.T) {
	for _, name := range []string{"headgate.example.com", "[192.0.2.1]", "[IPv6:2001:db8::1]"} {
		address, heard := startRelay(t, "PLAIN")
		server, err := mail.ParseServer("smtp://" + address)
		require.NoError(t, err)
		server, err = server.WithEHLOName(name)
		require.NoError(t, err)
		require.NoError(t, sendThrough(t.Context(), t, server))
		assert.Equal(t, "EHLO "+name, (<-heard)[0])
	}
}

func TestBadEHLONamesAreRefused(t *testing.T) {
	for _, name := range []string{"two words", "a\r\nRSET", "a\n", "smtp://host", "[]"} {
		_, err := mail.Server{}.WithEHLOName(name)
		assert.Error(t, err, name)
	}
}
