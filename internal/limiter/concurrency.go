package limiter

import (
	"bytes"
	"cmp"
	"slices"
)

// slots counts work in flight. Each slot has its own end, so a holder that vanishes frees its slot
// however busy the others keep the counter.
type slots struct {
	lifetime
	byEnd []slot
	endOf map[ID]int64
}

type slot struct {
	end    int64
	ticket ID
}

func compareSlots(a, b slot) int {
	return cmp.Or(cmp.Compare(a.end, b.end), bytes.Compare(a.ticket[:], b.ticket[:]))
}

func (s *slots) inFlight(now int64) int64 {
	for len(s.byEnd) > 0 && s.byEnd[0].end <= now {
		delete(s.endOf, s.byEnd[0].ticket)
		s.byEnd = s.byEnd[1:]
	}
	return int64(len(s.byEnd))
}

func (s *slots) delay(now int64, rule *Rule, _ int64) int64 {
	if excess := s.inFlight(now) - rule.Limit; excess >= 0 {
		return s.byEnd[excess].end - now
	}
	return 0
}

func (s *slots) report(now int64, _ *Rule) (used, reset int64) {
	return s.inFlight(now), s.expires - now
}

func (s *slots) charge(now int64, claim *Claim, ticket ID) Charge {
	if claim.chargeable(s.inFlight(now)) == 0 {
		return Charge{}
	}
	s.take(now, &claim.Rule, ticket)
	return Charge{Amount: 1}
}

func (s *slots) refund(now int64, _ *Rule, _, _ int64, ticket ID) {
	if !s.holds(now, ticket) {
		return
	}
	i, _ := slices.BinarySearchFunc(s.byEnd, slot{s.endOf[ticket], ticket}, compareSlots)
	s.byEnd = slices.Delete(s.byEnd, i, i+1)
	delete(s.endOf, ticket)
	s.expires = now
	if len(s.byEnd) > 0 {
		s.expires = s.byEnd[len(s.byEnd)-1].end
	}
}

func (s *slots) holds(now int64, ticket ID) bool {
	s.inFlight(now)
	_, held := s.endOf[ticket]
	return held
}

// take gives the ticket a slot for one TTL, in place of any that it has.
func (s *slots) take(now int64, rule *Rule, ticket ID) {
	s.refund(now, rule, 1, 0, ticket)
	taken := slot{now + rule.TTL.Microseconds(), ticket}
	i, _ := slices.BinarySearchFunc(s.byEnd, taken, compareSlots)
	s.byEnd = slices.Insert(s.byEnd, i, taken)
	s.endOf[ticket] = taken.end
	// A slot's end is absolute, so the time of the last write must not hold this counter's clock.
	s.at, s.expires = 0, max(s.expires, taken.end)
}
