package quota

import (
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// deniedForMs is 0 unless a check is refused only by deny entries that end.
func (a *attempt) deniedForMs() int64 {
	if !a.timed || a.refusal != Denied || outsideAllowedIPs(&a.caller, &a.request.Subject) {
		return 0
	}
	wait, _ := a.caller.Plan.DeniedFor(&a.request.Subject, a.at)
	return Milliseconds(wait)
}

// reschedule corrects a rejection's leading objection and its retry time for the spans that start or end meanwhile.
func (a *attempt) reschedule(lead objection, retry time.Duration) (objection, time.Duration) {
	holds := a.holds()
	wait, last, ok := a.caller.Plan.Reopens(&a.request.Request, a.context(), &a.selection, holds)
	if outlasting := a.objectionOf(holds[last].Rule, holds[last].Verdict); lead.reason != Banned && (ok || outlasting.retry == never) {
		lead = outlasting
	}
	switch {
	case !ok:
		return lead, retry
	case lead.reason == Queued:
		wait = min(wait, lead.retry) // a visitor who stays away longer loses their place
	case lead.reason == CostExceedsLimit:
		lead.reason = RateLimited
	}
	lead.retry = wait
	return lead, wait
}

func (a *attempt) holds() (holds []plan.Hold) {
	verdicts := a.verdicts()
	for i := range verdicts {
		claim, verdict := &a.selection.Claims[i], &verdicts[i]
		if verdict.Allowed || claim.Role != limiter.Enforce {
			continue
		}
		hold := plan.Hold{Rule: i, Wait: a.objectionOf(i, verdict).retry, Firm: claim.Rule.Gate != nil, Verdict: verdict}
		if a.banOf(i) != nil {
			hold.Wait, hold.Firm = verdict.Delay, true
		}
		holds = append(holds, hold)
	}
	return holds
}
