package quota

import (
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	// adaptiveRetry is how soon a lowered limit can next rise.
	adaptiveRetry = time.Second
	never         = plan.Forever
)

// objection is why one rule refuses a check, and for how long.
type objection struct {
	rule   int
	reason Reason
	retry  time.Duration
}

// reject names a rule that has banned the subject, or else the one with the longest wait.
func (a *attempt) reject(d *Decision) {
	lead, longest := objection{retry: -1}, time.Duration(0)
	for i, verdict := range a.verdicts() {
		if verdict.Allowed || a.selection.Claims[i].Role != limiter.Enforce {
			continue
		}
		o := a.objectionOf(i, &verdict)
		if banned := o.reason == Banned; banned == (lead.reason == Banned) && o.retry > lead.retry || banned && lead.reason != Banned {
			lead = o
		}
		if o.retry != never {
			longest = max(longest, o.retry)
		}
	}
	if a.timed && !a.request.record {
		lead, longest = a.reschedule(lead, longest)
	}
	d.lead(lead.rule, a.selection.Claims)
	if d.Reason, d.Message = lead.reason, a.selection.Applied[lead.rule].Message; lead.retry != never {
		d.RetryAfterMs = max(Milliseconds(longest), 1)
	}
	if lead.reason == Queued {
		d.queue(&a.selection.Claims[lead.rule].Rule, a.verdicts()[lead.rule].Detail.Visit(), a.at)
	}
}

func (a *attempt) objectionOf(i int, verdict *limiter.Verdict) objection {
	// The rejection that begins a ban is still the rule's own, though it has the ban's retry time.
	switch traits, ban := a.selection.Claims[i].Rule.Traits(), a.banOf(i); {
	case ban != nil && !ban.Struck:
		return objection{i, Banned, verdict.Delay}
	case traits.HasVisitors && verdict.Detail.Visit().Place == algorithm.TurnedAway:
		return objection{i, QueueFull, verdict.Delay}
	case traits.Refusal != "":
		return objection{i, Reason(traits.Refusal), verdict.Delay}
	case verdict.Never && a.selection.Applied[i].Lowered:
		return objection{i, RateLimited, max(adaptiveRetry, verdict.Delay)}
	case verdict.Never:
		return objection{i, CostExceedsLimit, never}
	}
	return objection{i, RateLimited, verdict.Delay}
}

// queue estimates the wait as if each visitor stayed for one TTL. An early one is taken for the middle of the crowd.
func (d *Decision) queue(rule *algorithm.Rule, visit algorithm.Visit, now time.Time) {
	ahead, untilOpen := visit.Position, int64(0)
	if visit.Place == algorithm.Early {
		ahead, untilOpen = max(visit.Waiting/2-rule.Limit, 0), max(rule.Gate.OpensAt/1000-now.UnixMilli(), 1)
	}
	if d.Position = visit.Position; rule.Limit > 0 {
		d.EstimatedWaitMs = untilOpen + algorithm.CeilDiv(ahead, rule.Limit)*Milliseconds(rule.TTL)
	}
}
