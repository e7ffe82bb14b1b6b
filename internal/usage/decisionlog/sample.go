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

// lane is one result's share of a tenant's log. Each has its own, so that no amount of allowed
// traffic displaces a rejection.
type lane struct {
	result Result
	// burst and perSecond are how many entries one node writes.
	burst     int
	perSecond float64
	// rows is how many are kept, over all nodes.
	rows int
}

const (
	rejectedLane = iota
	shadowLane
	allowedLane
)

var lanes = [...]lane{
	rejectedLane: {result: Rejected, burst: 200, perSecond: 20, rows: 10_000},
	shadowLane:   {result: WouldBeRejected, burst: 100, perSecond: 5, rows: 2_500},
	allowedLane:  {result: Allowed, burst: 100, perSecond: 5, rows: 2_500},
}

func laneOf(decision *quota.Decision) int {
	switch {
	case !decision.Allowed:
		return rejectedLane
	case refusingShadow(decision) >= 0:
		return shadowLane
	}
	return allowedLane
}

// refusingShadow is the place of the first shadow rule that refused, or -1.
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

// standsFor shares out the checks seen among the samples, in whole numbers that add up.
func (r *reservoir) standsFor(i int) int64 {
	size := int64(len(r.samples))
	return (r.seen + int64(i)) / size
}

// allowance is a token bucket of entries. It runs on real time, since it rations the node's effort.
type allowance struct {
	spent float64
	at    time.Time
}

// available takes the share of the lane's burst and rate that the node can afford each tenant.
func (a *allowance) available(l *lane, share float64, now time.Time) int {
	burst := max(float64(l.burst)*min(share*burstShares, 1), 1)
	a.spent = max(min(a.spent, burst)-now.Sub(a.at).Seconds()*l.perSecond*share, 0)
	a.at = now
	return int(burst - a.spent)
}

const (
	// fullShares is how many busy tenants a node logs at the full rate. More divide that between them.
	fullShares = 4
	// burstShares is how many times more tenants get the full burst.
	burstShares = 4
)
