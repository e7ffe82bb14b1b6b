// Package mail sends plain-text mail through the operator's SMTP server.
package mail

import (
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"slices"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

const (
	sessionTimeout     = 30 * time.Second
	firstPermanentCode = 500
)

// ErrRefused marks a failure that sending again would not mend.
var ErrRefused = errors.New("the mail server refused")

// Mailer sends from one address through one server. It is safe for concurrent use.
type Mailer struct {
	server Server
	from   *netmail.Address
}

// New takes a From address, with or without a name.
func New(server Server, from string) (*Mailer, error) {
	address, err := netmail.ParseAddress(from)
	if err != nil {
		return nil, fmt.Errorf(`must be an address such as "Headgate <alerts@example.com>", not %q`, from)
	}
	return &Mailer{server: server, from: address}, nil
}

// Message is plain text. Each recipient gets a copy of their own, so that one bad address stops no other.
type Message struct {
	// ID, if set, becomes the Message-ID, by which a mailbox knows a message that is sent again.
	ID      string
	To      []string
	Subject string
	Text    string
}

// Send returns once the server has answered for every recipient, or ctx has ended. Even with an error, it lists those
// whose copy was accepted.
func (m *Mailer) Send(ctx context.Context, message Message) (reached []string, err error) {
	copies := make([]*gomail.Msg, len(message.To))
	for i, to := range message.To {
		copies[i] = m.compose(message)
		if err := copies[i].To(to); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	err = m.sendCopies(ctx, copies)
	for i, sent := range copies {
		if sent.IsDelivered() {
			reached = append(reached, message.To[i])
		}
	}
	return reached, err
}

func (m *Mailer) sendCopies(ctx context.Context, copies []*gomail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	err := m.transmit(ctx, copies)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the mail server did not answer: %w", ctx.Err())
	case !slices.ContainsFunc(copies, worthRetrying):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

func (m *Mailer) compose(message Message) *gomail.Msg {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(m.from)
	msg.Subject(strings.Join(strings.Fields(message.Subject), " "))
	// Keeps out-of-office replies away (RFC 3834).
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(gomail.TypeTextPlain, message.Text)
	if message.ID != "" {
		msg.SetMessageIDWithValue(message.ID + m.from.Address[strings.LastIndex(m.from.Address, "@"):])
	}
	return msg
}

func (m *Mailer) transmit(ctx context.Context, copies []*gomail.Msg) error {
	client, err := m.server.client(ctx)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return fmt.Errorf("connecting to the mail server: %w", err)
	}
	// Mail that was accepted is sent, however the goodbye goes.
	defer client.Close()
	return client.Send(copies...)
}

func worthRetrying(msg *gomail.Msg) bool {
	refusal, answered := errors.AsType[*gomail.SendError](msg.SendError())
	return !msg.IsDelivered() && (!answered || refusal.ErrorCode() < firstPermanentCode)
}
