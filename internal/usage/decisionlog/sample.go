package decisionlog

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/quota"
)

// Result is how a check ended.
type Result string // @name DecisionResult

// The results.
const (
	Rejected Result = "rejected"
	// WouldBeRejected is a check that was allowed, but that a shadow rule refused.
	WouldBeRejected Result = "would_be_rejected"
	Allowed         Result = "allowed"
)

// resultKind is the limits of a tenant's log for one Result. Each result has its own, so that no amount of allowed
// traffic displaces a rejection.
type resultKind struct {
	result Result
	// burst and perSecond are how many entries one node writes.
	burst     int
	perSecond float64
	// rows is how many are kept, over all nodes.
	rows int
}

const (
	rejectedKind = iota
	shadowKind
	allowedKind
)

var resultKinds = [...]resultKind{
	rejectedKind: {result: Rejected, burst: 200, perSecond: 20, rows: 10_000},
	shadowKind:   {result: WouldBeRejected, burst: 100, perSecond: 5, rows: 2_500},
	allowedKind:  {result: Allowed, burst: 100, perSecond: 5, rows: 2_500},
}

func kindOf(decision *quota.Decision) int {
	switch {
	case !decision.Allowed:
		return rejectedKind
	case refusingShadow(decision) >= 0:
		return shadowKind
	}
	return allowedKind
}

// refusingShadow is the index of the first shadow rule that refused, or -1.
func refusingShadow(decision *quota.Decision) int {
	return slices.IndexFunc(decision.Rules, func(rule quota.RuleDecision) bool { return rule.Shadow && !rule.Allowed })
}

// reservoir holds an even random sample of what it has seen.
type reservoir struct {
	seen    int64
	samples []sample
}

type sample struct {
	*quota.Outcome
	// sequence orders checks of one instant, such as those of a batch.
	sequence uint32
}

func (r *reservoir) offer(s sample, capacity int) {
	r.seen++
	if len(r.samples) < capacity {
		r.samples = append(r.samples, s)
	} else if place := rand.Int64N(r.seen); place < int64(capacity) {
		r.samples[place] = s
	}
}

func (r *reservoir) shrink(size int) {
	if len(r.samples) > size {
		rand.Shuffle(len(r.samples), func(i, j int) { r.samples[i], r.samples[j] = r.samples[j], r.samples[i] })
		r.samples = r.samples[:size]
	}
}

// standsFor is how many checks sample i represents. Three samples of ten checks stand for 3, 3 and 4.
func (r *reservoir) standsFor(i int) int64 {
	size := int64(len(r.samples))
	return (r.seen + int64(i)) / size
}

// writeBudget is a token bucket that limits how many entries a node writes. It runs on real time, even in a test,
// since what it protects is the database.
type writeBudget struct {
	spent float64
	at    time.Time
}

// available is how many entries may be written now. share is below 1 when many tenants are busy, and scales the rate.
func (a *writeBudget) available(l *resultKind, share float64, now time.Time) int {
	burst := max(float64(l.burst)*min(share*fullBurstFactor, 1), 1)
	a.spent = max(min(a.spent, burst)-now.Sub(a.at).Seconds()*l.perSecond*share, 0)
	a.at = now
	return int(burst - a.spent)
}

const (
	// fullRateTenants is how many busy tenants a node logs at the full rate. If eight are busy, each gets half.
	fullRateTenants = 4
	// fullBurstFactor times as many busy tenants still get the full burst.
	fullBurstFactor = 4
)
