package limiter

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxWatchedInStripe bounds the counters whose demand is watched. A cold one is watched for one round.
const maxWatchedInStripe = 1000

// leases spends, in process, slices of hot counters that Redis has debited already. This file is the
// checks' side; lease_upkeep.go gets slices and gives back what is left of them.
type leases struct {
	stripes [memoryShards]leaseStripe
	// low has counters that are about to run out before the next round.
	low chan *watched
	// served counts the checks that needed nothing but leases.
	served atomic.Uint64
}

type leaseStripe struct {
	mu       sync.Mutex
	counters map[ID]*watched
}

// watched is a counter of a leased rule. Its stripe's lock guards it and its slices.
type watched struct {
	stripe *leaseStripe
	scope  Scope
	id     ID
	// rule is what the slices were debited under. A claim under another goes to Redis.
	rule Rule
	// demand is this round's, and earlier the round's before.
	demand, earlier demand
	// seen is Redis's last verdict, in which all slices count as used.
	seen   Verdict
	seenAt time.Time
	slices []*slice
	asking bool
}

type demand struct{ checks, cost int64 }

type slice struct {
	ticket     ID
	size, left int64
	// lent is how many checks have taken from it and may yet be rejected by another rule.
	lent   int
	rounds int
	until  time.Time
}

// loan is a claim's cost, taken from a slice. The zero loan is none.
type loan struct {
	from    *watched
	slice   *slice
	verdict Verdict
}

// leasable leaves out checks that need a record in Redis, or its true figures.
func leasable(check *Check) bool {
	return check.Hold == nil && check.Once == nil && !check.DryRun && slices.ContainsFunc(check.Claims, isLeased)
}

func isLeased(claim Claim) bool { return claim.Rule.Leased && claim.Role == Enforce && claim.Cost > 0 }

// leaseRule is a rule as a slice is asked for: only from tokens that are there now.
func leaseRule(rule Rule) Rule {
	rule.MaxWait, rule.Borrow = 0, false
	return rule
}

// cover takes what it can of a check from leases, and returns the rest as a check for Redis.
func (l *leases) cover(check *Check, now time.Time) (loans []loan, rest *Check) {
	loans = make([]loan, len(check.Claims))
	for i := range check.Claims {
		if isLeased(check.Claims[i]) {
			loans[i] = l.borrow(check.Scope, &check.Claims[i], now)
		}
		if loans[i].slice == nil {
			if rest == nil {
				rest = &Check{Scope: check.Scope}
			}
			rest.Claims = append(rest.Claims, check.Claims[i])
		}
	}
	if rest == nil {
		l.served.Add(1)
	}
	return loans, rest
}

func (l *leases) borrow(scope Scope, claim *Claim, now time.Time) loan {
	stripe := &l.stripes[claim.Counter[0]]
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	w := stripe.watch(scope, claim)
	if w == nil {
		return loan{}
	}
	w.demand.checks, w.demand.cost = w.demand.checks+1, min(w.demand.cost+claim.Cost, MaxAmount)
	i := slices.IndexFunc(w.slices, func(s *slice) bool { return s.left >= claim.Cost && now.Before(s.until) })
	if i < 0 {
		return loan{from: w}
	}
	s := w.slices[i]
	s.left, s.lent = s.left-claim.Cost, s.lent+1
	if i == len(w.slices)-1 && s.left <= s.size/2 && s.left+claim.Cost > s.size/2 {
		select {
		case l.low <- w:
		default:
		}
	}
	return loan{from: w, slice: s, verdict: w.estimate(claim.Cost, now)}
}

// watch returns nil if the counter has slices under another rule, or there is no room for it.
func (s *leaseStripe) watch(scope Scope, claim *Claim) *watched {
	w, rule := s.counters[claim.Counter], leaseRule(claim.Rule)
	switch {
	case w != nil && w.rule == rule:
		return w
	case w != nil && (len(w.slices) > 0 || w.asking), w == nil && len(s.counters) >= maxWatchedInStripe:
		return nil
	case s.counters == nil:
		s.counters = map[ID]*watched{}
	}
	w = &watched{stripe: s, scope: scope, id: claim.Counter, rule: rule}
	s.counters[claim.Counter] = w
	return w
}

// estimate is Redis's last verdict, less what this node has not spent and what has refilled since.
func (w *watched) estimate(cost int64, now time.Time) Verdict {
	age := max(now.Sub(w.seenAt), 0)
	verdict := Verdict{Allowed: true, Used: w.seen.Used, Reset: max(w.seen.Reset-age, 0)}
	for _, s := range w.slices {
		verdict.Used -= s.left
	}
	if w.rule.Algorithm == Bucket {
		verdict.Used = max(verdict.Used-gainedIn(age.Microseconds(), &w.rule).whole, cost)
		verdict.Reset = microseconds(tokens{whole: verdict.Used}.timeToGain(&w.rule))
	}
	verdict.Used = max(verdict.Used, cost)
	return verdict
}

// conclude makes a check's result of its loans and of Redis's answer for the rest. Unless the check
// is allowed, the loans go back.
func conclude(check *Check, loans []loan, rest *Check, now time.Time) {
	result := Result{Allowed: true, decided: true}
	if rest != nil {
		result = rest.Result
	}
	fromRedis := result.Verdicts
	result.Verdicts = make([]Verdict, len(loans))
	for i := range loans {
		switch l := &loans[i]; {
		case l.slice != nil:
			result.Verdicts[i] = l.end(check.Claims[i].Cost, result.decided && result.Allowed)
		case result.decided:
			result.Verdicts[i], fromRedis = fromRedis[0], fromRedis[1:]
			l.from.see(result.Verdicts[i], now)
		}
	}
	check.Result = result
}

func (l *loan) end(cost int64, spent bool) Verdict {
	l.from.stripe.mu.Lock()
	defer l.from.stripe.mu.Unlock()
	if l.slice.lent--; !spent {
		l.slice.left, l.verdict.Used = l.slice.left+cost, l.verdict.Used-cost
	}
	return l.verdict
}

// see takes a nil counter too.
func (w *watched) see(verdict Verdict, now time.Time) {
	if w != nil {
		w.stripe.mu.Lock()
		defer w.stripe.mu.Unlock()
		w.seen, w.seenAt = verdict, now
	}
}

// forget drops the slices of counters that have been reset, and with them any claim to a refund.
func (l *leases) forget(counters []ID) {
	for _, id := range counters {
		stripe := &l.stripes[id[0]]
		stripe.mu.Lock()
		delete(stripe.counters, id)
		stripe.mu.Unlock()
	}
}
