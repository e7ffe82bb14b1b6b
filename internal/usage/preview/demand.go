package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// demand is what the recording asks of one rule, whatever the rule would answer.
type demand struct {
	spec *plan.RuleSpec
	// refill is the longest that any of the rule's counters remembers a charge.
	refill time.Duration
	period time.Duration
	peaks  map[limiter.ID]*peak
	// quotas has the counters of a calendar rule.
	quotas map[limiter.ID]*recordedQuota
}

// peak follows one counter's sum over a sliding period.
type peak struct {
	owner, subject string
	recent         []charge
	sum, highest   int64
}

type charge struct{ at, cost int64 }

// measureDemand finds what the recorded checks ask of each rule of the plan.
func (s *simulation) measureDemand(ctx context.Context, r *recording) (map[string]*demand, error) {
	demands := map[string]*demand{}
	for i := range s.spec.Rules {
		spec := &s.spec.Rules[i]
		demands[spec.Name] = &demand{spec: spec, refill: algorithm.Cycle(spec.Period).Longest(), peaks: map[limiter.ID]*peak{}, quotas: map[limiter.ID]*recordedQuota{}}
	}
	for i := range r.stretches {
		for _, e := range r.stretches[i].events {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if e.is(flagSettlement) {
				continue
			}
			selection := quota.Demands(s.callerOf(e), e.time(), cmp.Or(e.settled, &e.Request))
			for j := range selection.Claims {
				demands[selection.Applied[j].Name].add(e, &selection.Claims[j], &selection.Applied[j])
			}
		}
	}
	return demands, nil
}

func (d *demand) add(e *event, claim *limiter.Claim, applied *plan.Applied) {
	d.refill, d.period = max(d.refill, claim.Rule.Memory()), claim.Rule.Span()
	if claim.Rule.Traits().Durable {
		d.addToQuota(e, claim)
	}
	// A subject with a limit of its own has no bearing on the rule's, and a gate has no rate to suggest.
	if claim.Rule.Gate != nil || claim.Rule.Limit != int64(*d.spec.Limit) || claim.Cost == 0 {
		return
	}
	p := d.peaks[claim.Counter]
	if p == nil {
		p = &peak{owner: (&catalog.Holder{Owner: e.owner}).OwnerOf(claim), subject: readable(applied.Subject())}
		d.peaks[claim.Counter] = p
	}
	for len(p.recent) > 0 && p.recent[0].at <= e.at-d.period.Microseconds() {
		p.sum, p.recent = p.sum-p.recent[0].cost, p.recent[1:]
	}
	p.sum, p.recent = p.sum+claim.Cost, append(p.recent, charge{e.at, claim.Cost})
	p.highest = max(p.highest, p.sum)
}

// whyNotJudged is empty for a rule that the recording can judge: one whose counters fill within the lead-in of at
// least half of the checks.
func (d *demand) whyNotJudged(r *recording) string {
	switch traits := algorithm.Named(d.spec.Algorithm); {
	case traits.TakesTicket:
		return "It depends on how long each request runs, which is not recorded."
	case traits.Reports:
		return "It depends on which calls fail, which is not recorded."
	case traits.HasVisitors:
		return "It depends on when visitors ask again and leave, which the room itself would change."
	case d.spec.Adaptive != nil:
		return "Its limit follows load reports, which are not recorded."
	case d.hasCredits():
		return "It depends on the owners' balances at the time, which are not recorded."
	case 2*r.checksAfter(d.refill) >= r.checksAfter(0):
		return ""
	}
	return fmt.Sprintf("Its counters take %v to refill, and most of the recorded checks have less than that recorded before them.",
		wire.Duration(d.refill.Round(time.Millisecond)))
}

// suggestion is nil unless a whole period of the rule has been seen.
func (d *demand) suggestion(r *recording) *Suggestion {
	if len(d.peaks) == 0 || d.period > r.longest() {
		return nil
	}
	peaks := slices.SortedFunc(maps.Values(d.peaks), func(a, b *peak) int {
		return cmp.Or(cmp.Compare(b.highest, a.highest), cmp.Compare(a.owner, b.owner), cmp.Compare(a.subject, b.subject))
	})
	top, typical := peaks[0], peaks[len(peaks)/20]
	return &Suggestion{
		Limit: withHeadroom(top.highest), Peak: top.highest, Owner: top.owner, Subject: top.subject, Subjects: len(peaks),
		TypicalPeak: typical.highest, TypicalLimit: withHeadroom(typical.highest),
	}
}

func withHeadroom(peak int64) int64 {
	return min((min(peak, algorithm.MaxAmount)*13+9)/10, algorithm.MaxAmount)
}
