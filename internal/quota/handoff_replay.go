package quota

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// A replay can come, on any node, while the first check still waits for the queue. If the first then gave its charge
// back, the replay would be allowed for nothing. So each of them proposes a fate for the charge, and the store keeps
// the first proposal: a replay's, once its own record is acknowledged, or the first check's, once it has failed. A
// first check that succeeds has nothing to propose, and so costs no second call.

// The fates of a charge.
const (
	chargeKept     = "kept"
	chargeReturned = "returned"
)

// fateLife outlasts every replay that may still be waiting.
const fateLife = idempotencyLife + 2*MaxHandoffTimeout

var errChargeReturned = errors.New("a retry came while the first check's charge was being given back")

// handoffMemo is what a replay needs to know of the first check.
type handoffMemo struct {
	Fate limiter.ID `json:"fate"`
	At   time.Time  `json:"at"`
}

func (a *attempt) handoffMemo() *handoffMemo {
	if a.handoff == nil {
		return nil
	}
	a.handoff.memo = &handoffMemo{Fate: a.caller.Counters.ID("fate", rand.Text()), At: a.at}
	return a.handoff.memo
}

// proposal goes to the store that has the charge: in an outage, that is this node's own.
func (a *attempt) proposal(memo *handoffMemo, fate string) *limiter.Check {
	return &limiter.Check{
		Owner: a.caller.Counters, SkipRedis: a.work.Result.Degraded,
		Idempotency: &limiter.Idempotency{ID: memo.Fate, TTL: fateLife, Memo: []byte(fate)},
	}
}

// fateAfter reads the answer to a proposal.
func fateAfter(proposal *limiter.Check) (string, error) {
	switch {
	case proposal.Err != nil:
		return "", proposal.Err
	case proposal.Result.Degraded && !proposal.SkipRedis:
		return "", limiter.ErrUnavailable
	case proposal.Result.Replay != nil:
		return string(proposal.Result.Replay), nil
	}
	return string(proposal.Idempotency.Memo), nil
}

// keepReplayed fails each acknowledged replay that cannot make the first check's charge stand.
func (s *Service) keepReplayed(ctx context.Context, attempts []*attempt) {
	var replays []*handoff
	var proposals []*limiter.Check
	for _, a := range attempts {
		if a.replayOf != nil && a.handoff.err == nil {
			replays, proposals = append(replays, a.handoff), append(proposals, a.proposal(a.replayOf, chargeKept))
		}
	}
	if len(replays) == 0 {
		return
	}
	s.counters.Decide(ctx, proposals...)
	for i, replay := range replays {
		var fate string
		if fate, replay.err = fateAfter(proposals[i]); fate == chargeReturned {
			replay.err = errChargeReturned
		}
	}
}
