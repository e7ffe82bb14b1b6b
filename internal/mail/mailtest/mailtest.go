// Package mailtest runs an SMTP server on loopback that keeps what it is sent.
package mailtest

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Message is a mail as a mail program would show it.
type Message struct {
	// From and To are the envelope's.
	From    string
	To      []string
	Header  mail.Header
	Subject string
	Text    string
}

// Server is a running SMTP server.
type Server struct {
	// URL is a value for HEADGATE_SMTP_URL.
	URL string

	mu       sync.Mutex
	messages []Message
	refusals map[string]int
}

// Password is what a secure server wants.
const Password = "hunter2"

// Start runs a server until the test ends.
func Start(t testing.TB) *Server { return start(t, "smtp://", nil) }

// StartSecure is Start for a server that takes mail only after a login, and that only over TLS. The scheme smtp has
// STARTTLS, and smtps has TLS from the first byte.
func StartSecure(t testing.TB, scheme string, config *tls.Config) *Server {
	return start(t, scheme+"://me:"+Password+"@", config)
}

func start(t testing.TB, prefix string, config *tls.Config) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if strings.HasPrefix(prefix, "smtps") {
		listener = tls.NewListener(listener, config)
	}
	s := &Server{URL: prefix + listener.Addr().String(), refusals: map[string]int{}}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: s, admitted: config == nil}, nil }))
	server.TLSConfig, server.ErrorLog = config, log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return s
}

// Messages returns what has arrived, oldest first.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Refuse answers a recipient with an SMTP code from now on. Zero accepts it again.
func (s *Server) Refuse(recipient string, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[recipient] = code
}

type session struct {
	server   *Server
	draft    Message
	admitted bool
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if s.admitted = password == Password; !s.admitted {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Reset()        { s.draft = Message{} }
func (s *session) Logout() error { return nil }

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if !s.admitted {
		return smtp.ErrAuthRequired
	}
	s.draft.From = from
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if code := s.server.refusals[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "mailbox unavailable"}
	}
	s.draft.To = append(s.draft.To, to)
	return nil
}

func (s *session) Data(data io.Reader) error {
	parsed, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
	text, textErr := io.ReadAll(quotedprintable.NewReader(parsed.Body))
	s.draft.Header, s.draft.Subject, s.draft.Text = parsed.Header, subject, strings.ReplaceAll(string(text), "\r\n", "\n")
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.messages = append(s.server.messages, s.draft)
	return errors.Join(subjectErr, textErr)
}
