package quota

import (
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Beyond is how a calendar rule stands beyond its limit.
type Beyond struct {
	// For a rule with credits: the owner's balance.
	Credits *int64 `json:"credits,omitzero" format:"int64"`
	// For a rule with credits or overage: how much of this cycle's usage is overage.
	Overage *int64 `json:"overage,omitzero" format:"int64"`
}

// limitOf is the limit that a caller is told, which leaves overage out.
func limitOf(claim *limiter.Claim) int64 { return claim.Rule.Capacity() - claim.Rule.Overage }

// FundsOf reports false for a rule without credits or overage, and for an answer that a node gave alone.
func FundsOf(claim *limiter.Claim, verdict *limiter.Verdict) (algorithm.Funds, bool) {
	switch rule := &claim.Rule; {
	case rule.Billed && verdict.Detail != nil:
		return verdict.Detail.Funds(), true
	case rule.Billed || rule.Overage == 0:
		return algorithm.Funds{}, false
	}
	// A rule with a counter for each subject has no ledger. All that is above its limit is overage.
	overage := max(verdict.Used-claim.Rule.Limit, 0)
	return algorithm.Funds{Included: verdict.Used - overage, Overage: overage, DrewOverage: overage > 0}, true
}

func beyondOf(claim *limiter.Claim, verdict *limiter.Verdict) (beyond Beyond) {
	if funds, ok := FundsOf(claim, verdict); ok {
		if beyond.Overage = new(funds.Overage); claim.Rule.Credits {
			beyond.Credits = new(funds.Balance)
		}
	}
	return beyond
}

// drewOverage is about an allowed check. For a dry run it says whether the check would.
func drewOverage(claim *limiter.Claim, verdict *limiter.Verdict, dryRun bool) bool {
	if !claim.Rule.Traits().Durable || claim.Cost == 0 || claim.Role == limiter.Shadow || claim.Role == limiter.Fill {
		return false
	}
	funds, ok := FundsOf(claim, verdict)
	switch {
	case !ok:
		return claim.Role == limiter.Force && verdict.Used > claim.Rule.Limit
	case dryRun:
		return claim.Cost > max(claim.Rule.Limit-funds.Included, 0)+funds.Balance
	}
	return funds.DrewOverage
}
