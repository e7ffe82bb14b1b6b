package limiter

import (
	"math/bits"
	"time"
)

const (
	// forever is a century in microseconds: the longest time that a counter reports or lives.
	forever = 100 * 365 * 24 * 3600 * 1_000_000
	// maxUsed is the most that a counter records, however far settling takes it past its limit.
	maxUsed = 1<<48 - 1
	// never stands in for the delay of a claim that cannot pass.
	never = -1
)

// counter is the state of one algorithm. Times are Unix microseconds, and now is never before the
// counter's last write.
type counter interface {
	entry
	// delay is the time until need fits.
	delay(now int64, rule *Rule, need int64) int64
	// report gives the usage, rounded up, and the time until there is none.
	report(now int64, rule *Rule) (used, reset int64)
	// charge takes the claim's cost, whether or not it fits.
	charge(now int64, claim *Claim, ticket ID) Charge
	// refund gives back up to amount of the charge at mark, as far as that charge still counts.
	refund(now int64, rule *Rule, amount, mark int64, ticket ID)
}

// entry is anything that the memory store keeps.
type entry interface{ times() *lifetime }

type lifetime struct {
	// at is the time of the last write.
	at int64
	// expires is when the entry stops mattering.
	expires int64
	// tenant is a hash, by which eviction tells whose flood it is.
	tenant int64
}

func (l *lifetime) times() *lifetime { return l }

func newCounter(rule *Rule) counter {
	switch rule.Algorithm {
	case Bucket:
		return &bucket{}
	case WarmUp:
		return &warmUp{}
	case SlidingWindow:
		return &slidingWindow{counts: make([]int64, rule.Cells)}
	case SlidingLog:
		return &slidingLog{}
	case Concurrency:
		return &slots{endOf: map[ID]int64{}}
	default:
		return &window{}
	}
}

// chargeable is how much of the claim's cost goes on top of used.
func (c *Claim) chargeable(used int64) int64 {
	ceiling := int64(maxUsed)
	if c.Role == Fill {
		ceiling = c.Rule.Capacity()
	}
	return max(0, min(c.Cost, ceiling-used))
}

// newVerdict interprets a counter's raw figures, from either store.
func newVerdict(delay, maxWait, used, reset int64) Verdict {
	verdict := Verdict{Used: used, Reset: microseconds(reset)}
	switch {
	case delay == never:
		verdict.Never = true
	case delay <= maxWait:
		verdict.Allowed, verdict.Delay = true, microseconds(delay)
	default:
		verdict.Delay = microseconds(delay - maxWait)
	}
	return verdict
}

func microseconds(n int64) time.Duration { return time.Duration(n) * time.Microsecond }

// mulDiv divides a×b by c exactly. A quotient of forever or more gives (forever, 0).
func mulDiv(a, b, c int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return forever, 0
	}
	q, r := bits.Div64(high, low, uint64(c))
	if q >= forever {
		return forever, 0
	}
	return int64(q), int64(r)
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
