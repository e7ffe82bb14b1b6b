package node

import (
	"context"
	"errors"
	"strings"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/mail"
)

// DeliverySettings are embedded in Settings.
type DeliverySettings struct {
	WebhookAllow []string `placeholder:"CIDR" help:"Networks that alert channels may reach although they are not public."`
	SMTPURL      string   `name:"smtp-url" placeholder:"smtp://…" help:"Mail server. Default: no mail is sent."`
	SMTPFrom     string   `name:"smtp-from" placeholder:"ADDRESS" help:"Sender of all mail. Required with a mail server."`
	SMTPEHLO     string   `name:"smtp-ehlo" placeholder:"HOST" help:"The name to greet the mail server with. Default: this machine's host name."`
}

// mailer is nil if no mail server is set. It holds no connection, so any step may ask for its own.
func (s *DeliverySettings) mailer() (*mail.Mailer, error) {
	if s.SMTPURL == "" {
		return nil, nil
	}
	server, err := mail.ParseServer(strings.TrimSpace(s.SMTPURL))
	if err != nil {
		return nil, wrong("SMTP_URL", err)
	}
	if server, err = server.WithEHLOName(strings.TrimSpace(s.SMTPEHLO)); err != nil {
		return nil, wrong("SMTP_EHLO", err)
	}
	if s.SMTPFrom == "" {
		return nil, wrong("SMTP_FROM", errors.New("is required with HEADGATE_SMTP_URL"))
	}
	mailer, err := mail.New(server, s.SMTPFrom)
	if err != nil {
		return nil, wrong("SMTP_FROM", err)
	}
	return mailer, nil
}

func (n *Node) openDelivery(context.Context) error {
	allowed, err := networks("WEBHOOK_ALLOW", n.config.WebhookAllow)
	if err != nil {
		return err
	}
	mailer, err := n.config.mailer()
	if err != nil {
		return err
	}
	s := &n.services
	s.Delivery = delivery.Open(delivery.Config{Env: n.loopEnv(), Allowed: allowed, Mailer: mailer, Keyring: n.keyring, PublicURL: n.PublicURL()})
	n.onClose(s.Delivery.Close)
	return nil
}
