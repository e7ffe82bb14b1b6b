package quota

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// admit holds a call to the tenant's ceiling on checks. A sandbox has no ceilings, and gets nil.
func (s *Service) admit(tenantID string, checks int, now time.Time) (*ceiling.Tenant, error) {
	if s.ceilings == nil {
		return nil, nil
	}
	use := s.ceilings.Tenant(tenantID)
	return use, use.Admit(checks, now)
}

// decide puts checks to the store, within the tenant's ceiling on what it keeps there.
func (s *Service) decide(ctx context.Context, use *ceiling.Tenant, checks ...*limiter.Check) {
	if use != nil && use.Full() {
		checks = s.thoseThatAddNothing(ctx, use, checks)
	}
	s.counters.Decide(ctx, checks...)
	for _, check := range checks {
		if use != nil && !check.DryRun {
			eachAddition(check, true, use.Made)
		}
	}
}

// thoseThatAddNothing lets a tenant that has filled its part of the store go on using the counters that it
// has. A dry run finds out which checks would make a new one, and those get an error.
func (s *Service) thoseThatAddNothing(ctx context.Context, use *ceiling.Tenant, checks []*limiter.Check) (kept []*limiter.Check) {
	trials := make([]*limiter.Check, len(checks))
	for i, check := range checks {
		trials[i] = new(*check)
		trials[i].DryRun = true
	}
	s.counters.Decide(ctx, trials...)
	for i, check := range checks {
		// Without Redis nobody can tell which counters are new, and none is made there.
		check.SkipRedis = trials[i].Result.Degraded || errors.Is(trials[i].Err, limiter.ErrUnavailable)
		adds := false
		eachAddition(trials[i], false, func(time.Duration, int) { adds = true })
		if adds && !check.SkipRedis && !check.DryRun {
			check.Err = use.RefuseMore()
		} else {
			kept = append(kept, check)
		}
	}
	return kept
}

// eachAddition reports what a decided check has added to the store or, if it was not charged, would add.
// A counter that holds no more than this check's cost is taken for a new one.
func eachAddition(check *limiter.Check, charged bool, add func(life time.Duration, bytes int)) {
	if check.Result.Replay != nil {
		return
	}
	for i := range check.Result.Verdicts {
		if rule := &check.Claims[i].Rule; rule.Gate != nil && gateGrows(check, i, charged) {
			once, _ := rule.Traits().ExtraBytes(rule)
			add(rule.Memory(), ceiling.CounterBytes+once)
		}
	}
	if !check.Result.Allowed {
		return
	}
	for i, verdict := range check.Result.Verdicts {
		claim, once, eachCharge := &check.Claims[i], 0, 0
		if extra := claim.Rule.Traits().ExtraBytes; extra != nil {
			once, eachCharge = extra(&claim.Rule)
		}
		switch isNew := verdict.Used == 0 || charged && verdict.Used <= claim.Cost; {
		case claim.Cost == 0 || claim.Rule.Gate != nil || !verdict.Allowed || charged && takesSlot(*claim): // a slot is counted with its ticket
		case isNew:
			add(verdict.Reset, ceiling.CounterBytes+once+eachCharge)
		case charged && eachCharge > 0: // counted, but never refused: a counter that exists keeps working
			add(verdict.Reset, eachCharge)
		}
	}
	if ticket := check.Ticket; ticket != nil {
		add(ticket.TTL, recordBytes(ticket.Memo, len(check.Claims)))
	}
	if key := check.Idempotency; key != nil {
		add(key.TTL, recordBytes(key.Memo, len(check.Claims)))
	}
}

// gateGrows is for the i-th claim. Bans and queues grow by rejections, and a breaker by the result that follows.
func gateGrows(check *limiter.Check, i int, charged bool) bool {
	claim, detail := &check.Claims[i], check.Result.Verdicts[i].Detail
	switch {
	case detail == nil || detail[3] != algorithm.Stranger:
		return detail != nil && detail[3] == algorithm.Newcomer
	case claim.Rule.Traits().Reports:
		return check.Result.Allowed
	case claim.Rule.Algorithm == algorithm.Ban:
		guarded := slices.IndexFunc(check.Claims, func(c limiter.Claim) bool { return c.Counter == claim.Other })
		return !charged && !check.Result.Verdicts[guarded].Allowed
	}
	return !charged
}

func recordBytes(memo []byte, claims int) int {
	const bytesForEachClaim = 32
	return ceiling.CounterBytes + len(memo) + bytesForEachClaim*claims
}

func (s *Service) noteSettled(tenantID string, record *liveTicket) {
	if s.ceilings != nil {
		s.ceilings.Tenant(tenantID).Removed(record.Life, record.bytes)
	}
}
