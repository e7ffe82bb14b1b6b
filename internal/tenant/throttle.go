package tenant

import (
	"context"
	"crypto/rand"
	"net/netip"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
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
	resetsByAddress             = throttle{"resets by address", 20, time.Hour}
	resetsByAccount             = throttle{"resets by account", 3, time.Hour}
	failuresByAddress           = throttle{"failures by address", 100, 15 * time.Minute}
	failuresByAccount           = throttle{"failures by account", 100, time.Hour}
	failuresByAccountAndAddress = throttle{"failures by account and address", 10, 15 * time.Minute}
)

// No tenant has this id.
var throttleScope = limiter.NewScope("", "sign-in")

func (t throttle) of(subject ...string) limiter.Claim {
	return limiter.Claim{
		Counter: throttleScope.ID(append([]string{t.name}, subject...)...),
		Rule:    limiter.Rule{Algorithm: limiter.Bucket, Limit: t.limit, Burst: t.limit, Period: t.period},
		Cost:    1,
	}
}

// network is the address or, for IPv6, the /64 that one subscriber can hop around in.
func network(address netip.Addr) string {
	prefix, _ := address.Prefix(min(address.BitLen(), 64))
	return prefix.String()
}

// attempt charges the claims up front, so that parallel guesses cannot slip through. Calling forgive
// takes the charge back.
func (s *Service) attempt(ctx context.Context, claims ...limiter.Claim) (forgive func(), err error) {
	hold := &limiter.Hold{ID: throttleScope.ID("attempt", rand.Text()), TTL: time.Minute}
	check := &limiter.Check{Scope: throttleScope, Claims: claims, Hold: hold}
	if err := s.Counters.Decide(ctx, check); err != nil {
		return nil, err
	}
	if !check.Result.Allowed {
		refusal := fault.New(fault.Throttled, "too many attempts; wait and try again")
		for _, verdict := range check.Result.Verdicts {
			refusal.RetryAfter = max(refusal.RetryAfter, verdict.Delay)
		}
		return nil, refusal
	}
	return func() { s.refund(ctx, limiter.Ticket{Scope: throttleScope, ID: hold.ID}, claims) }, nil
}

// refund ignores an outage, which leaves one attempt counted.
func (s *Service) refund(ctx context.Context, ticket limiter.Ticket, claims []limiter.Claim) {
	receipt, _ := s.Counters.Receipt(ctx, ticket)
	if receipt == nil {
		return
	}
	corrections := make([]limiter.Correction, len(claims))
	for i, claim := range claims {
		claim.Cost = -claim.Cost
		corrections[i] = limiter.Correction{Claim: claim, Mark: receipt.Charges[i].Mark}
	}
	_, _ = s.Counters.Settle(ctx, ticket, corrections)
}
