package preview

import (
	"context"
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// maxQuotasRead bounds what a preview asks of the counter store for one rule.
const maxQuotasRead = 10_000

// recordedQuota is one counter of a calendar rule, as the recording shows it.
type recordedQuota struct {
	owner string
	claim limiter.Claim
	first time.Time
	// charged is the sum of the checks that were really allowed.
	charged int64
}

func (d *demand) hasCredits() bool { return d.spec.Credits != nil && *d.spec.Credits }

func (d *demand) isQuota() bool {
	return algorithm.Named(d.spec.Algorithm).Durable && d.spec.Adaptive == nil && !d.hasCredits()
}

func (d *demand) addToQuota(e *event, claim *limiter.Claim) {
	q := d.quotas[claim.Counter]
	if q == nil {
		q = &recordedQuota{owner: e.owner, claim: *claim, first: e.time()}
		d.quotas[claim.Counter] = q
	}
	if !e.is(flagRejected) {
		q.charged += claim.Cost
	}
}

// presentUsage lets a preview judge a quota whose cycle began before the recording did. What its counter holds now,
// less what the recorded checks added, is what it held when the recording began.
type presentUsage struct {
	counters limiter.Store
	now      time.Time
	// plan is today's, with all its rules.
	plan *plan.Plan
	// before has the counters that have been worked out.
	before map[limiter.ID]int64
}

// fill starts a simulation's counters of one rule from there, or says why it cannot.
func (p *presentUsage) fill(ctx context.Context, s *simulation, d *demand) (whyNot string) {
	drafted, _ := s.plan.Rule(d.spec.Name)
	if live, ok := p.plan.Rule(d.spec.Name); !ok || !live.SharesCounters(drafted) {
		return fmt.Sprintf("It is a new quota for a %s, and the recording is too short to know how much of it would be used.", d.spec.Period)
	}
	if len(d.quotas) > maxQuotasRead {
		return "It has more than 10,000 counters in use, which are too many to read."
	}
	for _, q := range d.quotas {
		if !q.claim.Rule.Calendar.End(q.first).After(p.now) {
			return fmt.Sprintf("A new %s has begun since the recording did, and the usage of the last one is gone.", d.spec.Period)
		}
	}
	if !p.read(ctx, s, d) {
		return "Its present usage could not be read from the counter store."
	}
	for id, q := range d.quotas {
		s.sandbox.Fill(ctx, s.callers[q.owner].Counters, q.first, q.claim, p.before[id])
	}
	return ""
}

func (p *presentUsage) read(ctx context.Context, s *simulation, d *demand) bool {
	var readings []*limiter.Check
	for id, q := range d.quotas {
		if _, known := p.before[id]; !known {
			readings = append(readings, &limiter.Check{Owner: s.callers[q.owner].Counters, Claims: []limiter.Claim{q.claim}, DryRun: true})
			readings[len(readings)-1].Claims[0].Cost = 0
		}
	}
	p.counters.Decide(ctx, readings...)
	for _, reading := range readings {
		if reading.Err != nil || reading.Result.Degraded {
			return false
		}
		id := reading.Claims[0].Counter
		p.before[id] = max(reading.Result.Verdicts[0].Used-d.quotas[id].charged, 0)
	}
	return true
}
