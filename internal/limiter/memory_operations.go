package limiter

import "slices"

// The operations below are the twins of those in lua/checks.lua and lua/tickets.lua.

type ticketRecord struct {
	lifetime
	Receipt
}

type onceRecord struct {
	lifetime
	verdicts []Verdict
	memo     []byte
}

// replay returns copies, which the caller may change. Replay is never nil, since it marks a replay.
func (r *onceRecord) replay() Result {
	return Result{Allowed: true, Verdicts: slices.Clone(r.verdicts), Replay: append([]byte{}, r.memo...), decided: true}
}

// opened is a counter in use by one operation.
type opened struct {
	counter
	id ID
	// now is the store's time, held back from running backwards for this counter.
	now    int64
	stored bool
	quota  bool
}

func (s *shard) open(claim *Claim) opened {
	quota := claim.Rule.Algorithm == CalendarWindow
	if found, ok := s.liveIn(s.table(quota), claim.Counter).(counter); ok {
		return opened{counter: found, id: claim.Counter, now: max(s.now, found.times().at), stored: true, quota: quota}
	}
	fresh := newCounter(&claim.Rule)
	*fresh.times() = s.newLife(0)
	return opened{counter: fresh, id: claim.Counter, now: s.now, quota: quota}
}

// save keeps a changed counter for as long as it matters.
func (s *shard) save(c opened) {
	s.unsaved = true
	switch {
	case c.times().expires <= c.now:
		s.remove(c.id)
	case !c.stored:
		s.insert(c.id, c.counter, c.quota)
	}
}

func (s *shard) check(check *Check) Result {
	if check.Once != nil {
		if earlier, ok := s.live(check.Once.ID).(*onceRecord); ok {
			return earlier.replay()
		}
	}
	result := Result{Allowed: true, Verdicts: make([]Verdict, len(check.Claims)), decided: true}
	counters := make([]opened, 0, 8)
	for i := range check.Claims {
		claim := &check.Claims[i]
		counters = append(counters, s.open(claim))
		result.Verdicts[i] = newVerdict(counters[i].delayOf(claim), claim.Rule.MaxWait.Microseconds(), 0, 0)
		result.Allowed = result.Allowed && (result.Verdicts[i].Allowed || claim.Role != Enforce)
	}
	charged := result.Allowed && !check.DryRun
	if charged {
		s.charge(check, counters, result.Verdicts)
	}
	for i, c := range counters {
		used, reset := c.report(c.now, &check.Claims[i].Rule)
		result.Verdicts[i].Used, result.Verdicts[i].Reset = used, microseconds(reset)
	}
	if once := check.Once; charged && once != nil {
		s.insert(once.ID, &onceRecord{s.newLife(once.TTL), slices.Clone(result.Verdicts), slices.Clone(once.Memo)}, false)
	}
	return result
}

func (c opened) delayOf(claim *Claim) int64 {
	need := max(claim.Cost, 1)
	switch {
	case claim.Role == Fill:
		return 0
	case need > claim.Rule.MaxCost():
		return never
	}
	return c.delay(c.now, &claim.Rule, need)
}

func (s *shard) charge(check *Check, counters []opened, verdicts []Verdict) {
	var ticket ID
	var charges []Charge
	if check.Hold != nil {
		ticket, charges = check.Hold.ID, make([]Charge, len(counters))
	}
	for i, c := range counters {
		charge := Charge{Amount: NotCharged}
		if verdicts[i].Allowed {
			charge = c.charge(c.now, &check.Claims[i], ticket)
			s.save(c)
		}
		if charges != nil {
			charges[i] = charge
		}
	}
	if hold := check.Hold; hold != nil {
		s.insert(ticket, &ticketRecord{s.newLife(hold.TTL), Receipt{append([]byte{}, hold.Memo...), charges}}, false)
	}
}

func (s *shard) settle(ticket ID, corrections []Correction) bool {
	if s.live(ticket) == nil {
		return false
	}
	s.remove(ticket)
	s.unsaved = true
	for i := range corrections {
		claim := &corrections[i].Claim
		c := s.open(claim)
		if claim.Cost > 0 {
			c.charge(c.now, claim, ticket)
		} else {
			c.refund(c.now, &claim.Rule, -claim.Cost, corrections[i].Mark, ticket)
		}
		s.save(c)
	}
	return true
}

func (s *shard) renew(ticket ID, claims []Claim) bool {
	record := s.live(ticket)
	if record == nil {
		return false
	}
	held := make([]*slots, len(claims))
	for i := range claims {
		held[i], _ = s.live(claims[i].Counter).(*slots)
		if held[i] == nil || !held[i].holds(s.now, ticket) {
			return false
		}
	}
	s.unsaved = true
	for i := range claims {
		held[i].take(s.now, &claims[i].Rule, ticket)
		record.times().expires = max(record.times().expires, s.now+claims[i].Rule.TTL.Microseconds())
	}
	return true
}
