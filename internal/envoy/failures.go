package envoy

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
)

const warningInterval = 10 * time.Second

var codeOfKind = map[fault.Kind]codes.Code{
	fault.Invalid:         codes.InvalidArgument,
	fault.Unauthenticated: codes.Unauthenticated,
	fault.NotFound:        codes.NotFound,
	fault.Unavailable:     codes.Unavailable,
	fault.Overloaded:      codes.Unavailable,
	fault.Ceiling:         codes.Unavailable,
}

// failures turns errors into statuses. It logs the callers' own mistakes too: Envoy shows their text to
// nobody, so a wrong key could otherwise switch limiting off unseen.
type failures struct {
	logger *slog.Logger
	// warnings has a throttle for each kind, so that a flood of one hides no other.
	warnings map[fault.Kind]*rate.Sometimes
	lost     *rate.Sometimes
}

func newFailures(logger *slog.Logger) *failures {
	f := &failures{logger: logger, warnings: map[fault.Kind]*rate.Sometimes{}, lost: &rate.Sometimes{Interval: warningInterval}}
	for kind := range codeOfKind {
		f.warnings[kind] = &rate.Sometimes{Interval: warningInterval}
	}
	return f
}

// lostRecord is the only trace of unbilled usage, since Envoy does not read the answer to a record.
func (f *failures) lostRecord(refusal *quota.Decision) {
	f.lost.Do(func() {
		f.logger.Warn("usage from Envoy was not recorded", "reason", refusal.Reason, "plan", refusal.Plan, "owner", refusal.Owner)
	})
}

func (f *failures) report(ctx context.Context, err error) error {
	kind := fault.KindOf(err)
	code, known := codeOfKind[kind]
	if !known {
		f.logger.Error("a call from Envoy failed", "error", err)
		return status.Error(codes.Internal, "something went wrong on the server; its log has the cause")
	}
	f.warnings[kind].Do(func() {
		caller, _ := peer.FromContext(ctx)
		f.logger.Warn("a call from Envoy was refused; without failure_mode_deny its request passes unlimited",
			"code", code.String(), "error", err, "peer", caller.Addr.String())
	})
	return status.Error(code, err.Error())
}
