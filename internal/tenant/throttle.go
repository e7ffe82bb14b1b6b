package tenant

import (
	"context"
	"crypto/rand"
	"net/netip"
	"time"

	"github.com/headgate-quota/headgate/internal/clientip"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

// throttle is a token bucket on attempts.
type throttle struct {
	name   string
	limit  int64
	period time.Duration
}

// The tight limit on an account is for one address, so a stranger cannot lock its owner out cheaply.
var (
	signUpsByAddress            = throttle{"sign-ups", 120, 2 * time.Minute}
	tripsByAddress              = throttle{"provider trips by address", 600, time.Minute}
	switchesByPerson            = throttle{"switches by person", 120, time.Minute}
	resetsByAddress             = throttle{"resets by address", 20, time.Hour}
	resetsByAccount             = throttle{"resets by account", 3, time.Hour}
	failuresByAddress           = throttle{"failures by address", 100, 15 * time.Minute}
	failuresByAccount           = throttle{"failures by account", 100, time.Hour}
	failuresByAccountAndAddress = throttle{"failures by account and address", 10, 15 * time.Minute}
)

// No tenant has this id.
var throttleOwner = limiter.NewOwner("", "sign-in")

func (t throttle) of(subject ...string) limiter.Claim {
	return limiter.Claim{
		Counter: throttleOwner.ID(append([]string{t.name}, subject...)...),
		Rule:    algorithm.Rule{Algorithm: algorithm.Bucket, Limit: t.limit, Burst: t.limit, Period: t.period},
		Cost:    1,
	}
}

func network(address netip.Addr) string {
	return clientip.Network(address, clientip.SubscriberBits).String()
}

// attempt charges the claims up front, so that parallel guesses cannot slip through. Calling forgive
// takes the charge back.
func (s *Service) attempt(ctx context.Context, claims ...limiter.Claim) (forgive func(), err error) {
	check := &limiter.Check{Owner: throttleOwner, Claims: claims, Ticket: &limiter.Ticket{ID: throttleOwner.ID("attempt", rand.Text()), TTL: time.Minute}}
	if s.Counters.Decide(ctx, check); check.Err != nil {
		return nil, check.Err
	}
	if !check.Result.Allowed {
		return nil, lockedOut(check.Result.Verdicts)
	}
	return func() {
		// An outage leaves one attempt counted, which does no harm.
		if ticket, _ := s.Counters.Ticket(ctx, throttleOwner, check.Ticket.ID); ticket != nil {
			_, _ = s.Counters.Settle(ctx, limiter.Settlement{Owner: throttleOwner, Ticket: ticket.ID, Corrections: limiter.Refunds(claims, ticket)})
		}
	}, nil
}

func lockedOut(verdicts []limiter.Verdict) error {
	var wait time.Duration
	for _, verdict := range verdicts {
		wait = max(wait, verdict.Delay)
	}
	seconds := (wait + time.Second - 1).Truncate(time.Second)
	return &fault.Error{Kind: fault.Throttled, RetryAfter: wait, Detail: "too many attempts; try again in " + wire.Duration(seconds).String()}
}
