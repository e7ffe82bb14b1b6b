package redisstore

import (
	"fmt"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// The outcomes of a check, which the script shares. 0 is a rejection.
const (
	outcomeUnfinished = -2
	outcomeFault      = -1
	outcomeAllowed    = 1
	outcomeReplayed   = 2
)

var (
	errDamaged = fmt.Errorf("%w: a counter was damaged, and has been dropped", limiter.ErrUnavailable)
	// errUnfinished says that nothing was charged, and that the next try will get further.
	errUnfinished = fmt.Errorf("%w: Redis is still dropping what has ended from a large counter", limiter.ErrUnavailable)
)

// checkOperation is a check as script/check.lua takes it.
type checkOperation limiter.Check

func (op *checkOperation) home() *limiter.Owner { return &op.Owner }
func (op *checkOperation) fail(err error)       { op.Result, op.Err = limiter.Result{}, err }

func (op *checkOperation) weight() int {
	// However many large counters a check has, the script bounds its work on them all together.
	const mostExtraKeys = 160
	extra, keys := 0, len(op.Claims)
	for i := range op.Claims {
		if rule := &op.Claims[i].Rule; rule.Traits().ExtraKeys != nil {
			extra += rule.Traits().ExtraKeys(rule)
		}
	}
	keys += min(extra, mostExtraKeys+8*len(op.Claims))
	if op.Ticket != nil || op.Idempotency != nil {
		keys += 2
	}
	return max(keys, 1)
}

func (op *checkOperation) encode(c *call) {
	if care := op.care(); care > 0 || op.DryRun || op.Ticket != nil || op.Idempotency != nil {
		c.start(opCheckWithOptions, len(op.Claims))
		c.operations = append(c.operations, flag(op.DryRun)+2*flag(op.Witnessed), care)
		op.encodeRecords(c)
	} else {
		c.start(opCheck, len(op.Claims))
	}
	for i := range op.Claims {
		c.claim(&op.Owner, &op.Claims[i])
	}
}

// care is 1 if the counters must be asked before any is charged, and 2 if some verdicts also have a Detail.
func (op *checkOperation) care() (care byte) {
	for i := range op.Claims {
		rule := &op.Claims[i].Rule
		care = max(care, flag(rule.Traits().InPlace), 2*flag(rule.HasDetail()))
	}
	return care
}

func (op *checkOperation) encodeRecords(c *call) {
	if ticket := op.Ticket; ticket != nil {
		c.record(op.Owner, ticket.ID, ticket.TTL, ticket.Memo)
	} else {
		c.index(0)
	}
	if key := op.Idempotency; key != nil {
		c.record(op.Owner, key.ID, key.TTL, key.Memo)
	} else {
		c.index(0)
	}
}

func (op *checkOperation) decode(r *reply) {
	outcome := r.number()
	result := limiter.Result{Allowed: outcome >= outcomeAllowed, Verdicts: make([]limiter.Verdict, 0, len(op.Claims))}
	switch outcome {
	case outcomeFault:
		op.fail(errDamaged)
		return
	case outcomeUnfinished:
		op.fail(errUnfinished)
		return
	case outcomeReplayed:
		_, result.Replay = r.record(func(from *reply) {
			if item := from.detail(); item[0] >= 0 {
				result.Verdicts = append(result.Verdicts, limiter.NewVerdict(item[1], item[0], item[2], item[3]))
			} else if n := len(result.Verdicts); n > 0 {
				item[0], result.Verdicts[n-1].Detail = -1-item[0], item
			}
		})
	default:
		for i := range op.Claims {
			// Most delays are 0, and each number costs Redis time, so a usage u that has one is sent as -1-u.
			used, reset, delay := r.number(), r.number(), int64(0)
			if used < 0 {
				used, delay = -1-used, r.number()
			}
			result.Verdicts = append(result.Verdicts, limiter.NewVerdict(delay, op.Claims[i].Rule.MaxWait.Microseconds(), used, reset))
		}
		for i := range op.Claims {
			if claim := &op.Claims[i]; claim.Rule.HasDetail() {
				result.Verdicts[i].AddDetail(claim, r.detail())
			}
		}
	}
	op.Result, op.Err = result, r.err
}
