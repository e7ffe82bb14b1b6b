// Package mailtest runs an SMTP server on loopback that keeps what it is sent.
package mailtest

import (
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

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

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{URL: "smtp://" + listener.Addr().String(), refusals: map[string]int{}}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: s}, nil }))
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
	server *Server
	draft  Message
}

func (s *session) Reset()        { s.draft = Message{} }
func (s *session) Logout() error { return nil }

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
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
