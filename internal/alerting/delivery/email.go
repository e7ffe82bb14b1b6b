package delivery

import (
	"context"
	"errors"
	netmail "net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/mail"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxRecipients  = 10
	longestAddress = 254
	longestSubject = 250
)

var (
	errNoMail          = fault.At("/type", "an email channel needs a mail server; the operator sets one in HEADGATE_SMTP_URL")
	errNobodyConfirmed = errors.New("no recipient has confirmed their address yet")
)

// email sends through the operator's server, which the address rule does not bind.
type email struct{ mailer *mail.Mailer }

func (e email) configure(to *target, fields ChannelFields) (err error) {
	if e.mailer == nil && to.To == nil {
		return errNoMail
	}
	if err := fields.allowOnly(toField); err != nil {
		return err
	}
	to.To, err = recipients(fields.To.Onto(to.To))
	return err
}

// recipients returns bare addresses, each once.
func recipients(texts []string) (addresses []string, err error) {
	if len(texts) == 0 || len(texts) > maxRecipients {
		return nil, fault.At("/to", "to must list 1 to %d addresses", maxRecipients)
	}
	for i, text := range texts {
		parsed, err := netmail.ParseAddress(strings.TrimSpace(text))
		if err != nil || len(parsed.Address) > longestAddress {
			return nil, fault.At("/to/"+strconv.Itoa(i), "to[%d] must be one e-mail address, not %q", i, wire.Excerpt(text))
		}
		// Unlike Address, String keeps the quotes that an unusual local part needs.
		bare := strings.Trim((&netmail.Address{Address: parsed.Address}).String(), "<>")
		if !slices.ContainsFunc(addresses, func(earlier string) bool { return strings.EqualFold(earlier, bare) }) {
			addresses = append(addresses, bare)
		}
	}
	return addresses, nil
}

func (email) show(to target) Destination { return Destination{To: to.To} }

func (email) allowances(*channelRow) []allowance { return nil }

func (e email) send(ctx context.Context, to target, id string, notice *Notice) error {
	if e.mailer == nil {
		return errNoMail
	}
	if len(to.To) == 0 {
		return errNobodyConfirmed
	}
	title := oneLine(notice.Title)
	reached, err := e.mailer.Send(ctx, mail.Message{
		ID: id, To: to.To, Subject: "[Headgate] " + wire.Shorten(title, longestSubject),
		Text: strings.TrimSpace(title+"\n\n"+notice.details()+"\n"+notice.URL) + "\n",
	})
	switch {
	case errors.Is(err, mail.ErrRefused):
		return &refusal{reason: err.Error(), final: true, reached: reached}
	case err != nil && len(reached) > 0:
		return &refusal{reason: withoutOurNetwork(err).Error(), reached: reached}
	}
	return withoutOurNetwork(err)
}
