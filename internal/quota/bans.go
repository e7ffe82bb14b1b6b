package quota

import (
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Ban is a ban that a check has found in force, or has begun.
type Ban struct {
	algorithm.BanStanding
	// Rule is the place of its rule among those that applied.
	Rule  int
	Claim *limiter.Claim
}

// applyBans makes each ban that is in force part of its rule's verdict.
func (a *attempt) applyBans() {
	claims, verdicts := a.selection.Claims, a.work.Result.Verdicts
	if len(verdicts) < len(claims)+len(a.selection.Bans) {
		return // the store has failed
	}
	for i := range a.selection.Bans {
		claim, detail := &a.selection.Bans[i], verdicts[len(claims)+i].Detail
		if detail == nil || detail.Ban().Left == 0 {
			continue
		}
		ban := Ban{detail.Ban(), slices.IndexFunc(claims, func(c limiter.Claim) bool { return c.Counter == claim.Other }), claim}
		if delay := verdicts[len(claims)+i].Delay; !ban.Struck && delay > 0 {
			ban.Left = delay // a node that repeats a rejection counts only this down
		}
		verdict := &verdicts[ban.Rule]
		if verdict.Allowed {
			verdict.Delay = 0 // that was a wait, and no time to retry after
		}
		verdict.Allowed, verdict.Delay, a.bans = false, max(verdict.Delay, ban.Left), append(a.bans, ban)
	}
}

func (a *attempt) banOf(rule int) *Ban {
	if i := slices.IndexFunc(a.bans, func(b Ban) bool { return b.Rule == rule }); i >= 0 {
		return &a.bans[i]
	}
	return nil
}
