package delivery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	sendTimeout  = 15 * time.Second
	longestError = 500
)

// A kind is a type of channel. Each has one file, and a line in newKinds.
type kind interface {
	// configure checks the fields that were given and applies them to a target, which is empty at first.
	configure(to *target, fields ChannelFields) error
	// show returns what may be read back of a target.
	show(to target) Destination
	// allowances are the rates that a send must keep to. Mail has them for each recipient, in mailAllowances.
	allowances(channel *channelRow) []allowance
	// send makes one try. The id is the same on every try.
	send(ctx context.Context, to target, id string, notice *Notice) error
}

func newKinds(config Config) map[string]kind {
	web := newPoster(config.Allowed)
	return map[string]kind{
		"webhook": webhook{web}, "email": email{config.Mailer}, "pagerduty": pagerDuty{web},
		"slack": slack{web}, "discord": discord{web}, "dingtalk": dingTalk{web}, "feishu": feishu{web}, "wecom": weCom{web},
	}
}

// refusal is a failed send, with advice on retrying. Any other error of a send is retried on the usual schedule.
type refusal struct {
	reason string
	// final means that trying again is of no use.
	final      bool
	retryAfter time.Duration
	// throttled means that the receiver has had too much, so other notices for it should wait too.
	throttled bool
	// status is the receiver's HTTP status, if it answered.
	status int
	// reached lists the recipients that got the notice all the same.
	reached []string
}

func (r *refusal) Error() string { return r.reason }

// send makes one try within the time allowed. Its error is fit to store and to show to the tenant.
func (s *Service) send(ctx context.Context, channel *channelRow, id string, notice *Notice) *refusal {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	kind, known := s.kinds[channel.Type]
	if !known {
		return &refusal{reason: "this node is too old for a channel of type " + channel.Type}
	}
	return asRefusal(kind.send(ctx, channel.Target, id, notice))
}

func asRefusal(err error) *refusal {
	if err == nil {
		return nil
	}
	failure, refused := errors.AsType[*refusal](err)
	switch {
	case refused:
	case errors.Is(err, context.DeadlineExceeded):
		failure = &refusal{reason: fmt.Sprintf("no answer within %v", sendTimeout)}
	default:
		failure = &refusal{reason: err.Error()}
	}
	failure.reason = wire.Shorten(oneLine(failure.reason), longestError)
	return failure
}
